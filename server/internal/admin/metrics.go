package admin

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/internal/computer/action"
	"github.com/deskhand-engine/deskhand/messages"
)

const (
	maxCodes      = 64
	otherLabel    = "other"
	scrapeTimeout = 5 * time.Second
)

var (
	codeShape = regexp.MustCompile(`^[a-z][a-z_]{0,47}$`)
	// A raw call is named by its caller, so only these become label values.
	actionLabels = append(action.Kinds(), "invalid")
)

// metrics has a registry of its own, to stay out of the embedder's.
type metrics struct {
	handler                           http.Handler
	calls, failures, approvals, turns *prometheus.CounterVec
	callTime, turnTime                *prometheus.HistogramVec
	restarts, missed                  prometheus.Counter
	codes                             map[messages.Code]bool // that have a label
}

func newMetrics(engine *deskhand.Engine) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(gauges{engine}, nodeGauges{engine}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "deskhand", Name: name, Help: help}, labels)
	}
	histogram := func(name, help, label string, buckets ...float64) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Namespace: "deskhand", Name: name, Help: help, Buckets: buckets}, []string{label})
	}
	return &metrics{
		handler:   promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		calls:     counter("calls_total", "Desktop calls that have ended.", "action", "outcome"),
		failures:  counter("call_failures_total", "Desktop calls that failed.", "code"),
		approvals: counter("approvals_total", "Requests for approval that were settled.", "answer"),
		turns:     counter("turns_total", "Agent turns that have ended.", "agent", "outcome"),
		callTime: histogram("call_duration_seconds", "Time that a desktop call took, queue and approval included.", "action",
			.001, .005, .025, .1, .25, .5, 1, 2.5, 10, 30, 120),
		turnTime: histogram("turn_duration_seconds", "Time that an agent turn took.", "agent", .1, .5, 1, 2.5, 5, 15, 30, 60, 300, 900),
		restarts: counter("driver_restarts_total", "Drivers that died or were distrusted, and had to be replaced.").WithLabelValues(),
		missed:   counter("events_missed_total", "Events that came too fast to be counted here.").WithLabelValues(),
		codes:    map[messages.Code]bool{},
	}
}

// count runs on one goroutine.
func (m *metrics) count(event messages.Event) {
	switch event.Kind {
	case messages.EventAction:
		label := event.Action
		if !slices.Contains(actionLabels, messages.Kind(label)) {
			label = otherLabel
		}
		m.calls.WithLabelValues(label, string(event.Outcome)).Inc()
		m.callTime.WithLabelValues(label).Observe(event.Duration.Seconds())
		if event.Code != "" {
			m.failures.WithLabelValues(m.codeLabel(event.Code)).Inc()
		}
	case messages.EventTurn:
		m.turns.WithLabelValues(event.Agent, string(event.Outcome)).Inc()
		m.turnTime.WithLabelValues(event.Agent).Observe(event.Duration.Seconds())
	case messages.EventApproval:
		if event.Answer != "" {
			m.approvals.WithLabelValues(string(event.Answer)).Inc()
		}
	case messages.EventState:
		if event.State == messages.StateSuspect {
			m.restarts.Inc()
		}
	case messages.EventMissed:
		m.missed.Add(float64(event.Missed))
	}
}

// codeLabel bounds the codes, which a driver may make up.
func (m *metrics) codeLabel(code messages.Code) string {
	if !m.codes[code] && (len(m.codes) >= maxCodes || !codeShape.MatchString(string(code))) {
		return otherLabel
	}
	m.codes[code] = true
	return string(code)
}

var (
	sessionsGauge = prometheus.NewDesc("deskhand_sessions", "Open desktop sessions.", []string{"state"}, nil)
	queueGauge    = prometheus.NewDesc("deskhand_queue_depth", "Desktop calls that wait behind another of their session.", nil, nil)
	pendingGauge  = prometheus.NewDesc("deskhand_approvals_pending", "Requests that await an answer.", nil, nil)
)

// gauges asks the engine at each scrape, so a missed event cannot skew them.
type gauges struct{ engine *deskhand.Engine }

func (gauges) Describe(descs chan<- *prometheus.Desc) {
	descs <- sessionsGauge
	descs <- queueGauge
	descs <- pendingGauge
}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	send := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	if pending, err := g.engine.Approvals(ctx); err == nil {
		send(pendingGauge, len(pending))
	}
	sessions, err := g.engine.Sessions(ctx)
	if err != nil {
		return
	}
	queued, states := 0, map[messages.State]int{}
	for _, session := range sessions {
		queued += session.Queued
		states[session.State]++
	}
	send(queueGauge, queued)
	for _, state := range []messages.State{messages.StateIdle, messages.StateStarting, messages.StateReady, messages.StateSuspect, messages.StateFailed} {
		send(sessionsGauge, states[state], string(state))
	}
}
