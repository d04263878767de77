package main

import (
	"context"
	"fmt"

	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
)

const (
	kib = 1 << 10
	// captureBudget is the default of Config.CaptureBudget.
	captureBudget = 32 << 20
	sessionLimit  = 64 * kib
)

func (r *runner) idle(ctx context.Context) error {
	job := work.Job{Kind: work.Idle, Client: work.Deskhand, Sessions: r.size(200)}
	all, err := r.shuffled(ctx, "Idle session", 1, job)
	if err != nil {
		return err
	}
	r.report.Target("idle session, image not kept: KiB", all[0].median(held)/float64(job.Sessions)/kib, sessionLimit/kib)
	return nil
}

func (r *runner) scale(ctx context.Context) error {
	crowd := func(client work.Client, sessions int) work.Job {
		return work.Job{Kind: work.Crowd, Client: client, Sessions: r.size(sessions), Count: r.size(max(20_000, 3*sessions))}
	}
	jobs := []work.Job{crowd(work.Deskhand, 10), crowd(work.Deskhand, 100), crowd(work.Deskhand, 1000), crowd(work.InProcess, 10_000)}
	all, err := r.shuffled(ctx, "Many sessions", 1, jobs...)
	if err != nil {
		return err
	}
	table := r.report.Table("Sessions, all clicking at once", "Clicks a second", "p50", "p99", "CPU", "Heap and stack", "Threads")
	var failed float64
	for i, job := range jobs {
		s, label := all[i], fmt.Sprint(job.Sessions)
		if job.Client == work.InProcess {
			label += ", drivers in process"
		}
		rate := s.median(func(s work.Sample) float64 { return float64(len(s.Times)) / s.Wall.Seconds() })
		table.Row(label, report.Number(rate), report.Time(s.median(p50)), report.Time(s.median(p99)),
			report.Time(s.median(cpu)), report.Bytes(s.median(held)), report.Number(s.median(threads)))
		failed += s.total(failures)
	}
	r.report.Target(fmt.Sprintf("up to %d sessions: errors", jobs[3].Sessions), failed, 0)
	few, many, n := all[0], all[2], jobs[2].Sessions
	r.report.Target(fmt.Sprintf("%d sessions: CPU per call against %d", n, jobs[0].Sessions), many.against(few, cpu), 2)
	r.report.Target(fmt.Sprintf("%d sessions, images kept: KiB each beyond the budget", n), max(0, many.median(held)-captureBudget)/float64(n)/kib, sessionLimit/kib)
	return nil
}

func (r *runner) faults(ctx context.Context) error {
	var jobs []work.Job
	for _, kind := range []work.Kind{work.Healthy, work.Hung, work.CrashLoop} {
		jobs = append(jobs, work.Job{Kind: kind, Client: work.Deskhand, Sessions: max(10, r.size(100)), Count: r.size(2000)})
	}
	all, err := r.shuffled(ctx, "Faulty neighbours", 3, jobs...)
	if err != nil {
		return err
	}
	table := r.report.Table("90 sessions clicking, beside 10 that are", "p50", "p99", "Restarts")
	var failed float64
	for i, label := range []string{"idle", "hung", "in a crash loop"} {
		table.Row(label, report.Time(all[i].median(p50)), report.Time(all[i].median(p99)), report.Number(all[i].median(restarts)))
		if failed += all[i].total(failures); i > 0 {
			r.report.Target("10 of 100 sessions "+label+": the others' p99 against no faults", all[i].against(all[0], p99), 2)
		}
	}
	r.report.Target("10 of 100 sessions faulty: the others' errors", failed, 0)
	return nil
}
