package main

import (
	"context"
	"fmt"
	"time"

	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
)

const ms = float64(time.Millisecond)

func (r *runner) fleet(ctx context.Context) error {
	for _, part := range []func(context.Context) error{r.fleetCalls, r.fleetQueueing, r.fleetDeath} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) fleetCalls(ctx context.Context) error {
	cases := []struct {
		name         string
		kind         work.Kind
		alone, fleet work.Client
		count        int
		limit        float64
	}{
		{"click, with SQLite", work.Click, work.SQLite, work.FleetSQLite, 500, 5},
		{"1.5 MB capture", work.Capture, work.Deskhand, work.Fleet, 50, 15},
	}
	var jobs []work.Job
	for _, c := range cases {
		jobs = append(jobs, work.Job{Kind: c.kind, Client: c.alone, Count: r.size(c.count)}, work.Job{Kind: c.kind, Client: c.fleet, Count: r.size(c.count)})
	}
	all, err := r.shuffled(ctx, "Calls through a fleet", 3, jobs...)
	if err != nil {
		return err
	}
	table := r.report.Table("Calls", "One machine, p50", "p99", "Fleet, p50", "p99", "Added at p50", "CPU of gate and etcd")
	for i, c := range cases {
		alone, fleet := all[2*i], all[2*i+1]
		added := fleet.beyond(alone, p50)
		table.Row(c.name, report.Time(alone.median(p50)), report.Time(alone.median(p99)), report.Time(fleet.median(p50)), report.Time(fleet.median(p99)),
			report.Time(added), report.Time(fleet.median(cpu)))
		r.report.Target("fleet, "+c.name+": ms added at p50", added/ms, c.limit)
	}
	return nil
}

// A click that stood in one queue with the captures would take about as long as they do.
// On loopback the captures use up the cores, and on the slow link their connection.
func (r *runner) fleetQueueing(ctx context.Context) error {
	var jobs []work.Job
	for _, client := range []work.Client{work.Deskhand, work.Fleet, work.FleetSlowLink} {
		jobs = append(jobs, work.Job{Kind: work.BesideCaptures, Client: client, Sessions: 9, Count: r.size(200)})
	}
	all, err := r.shuffled(ctx, "Clicks beside captures", 1, jobs...)
	if err != nil {
		return err
	}
	table := r.report.Table("Clicks beside 8 sessions that capture", "p50", "p99", "The captures' p50")
	for i, job := range jobs {
		table.Row(string(job.Client), report.Time(all[i].median(p50)), report.Time(all[i].median(p99)), report.Time(all[i].median(besideP50)))
		if job.Client != work.Deskhand {
			share := all[i].median(func(s work.Sample) float64 { return p50(s) / besideP50(s) })
			r.report.Target(string(job.Client)+", click beside captures: p50 against theirs", share, 0.5)
		}
	}
	return nil
}

func (r *runner) fleetDeath(ctx context.Context) error {
	all, err := r.shuffled(ctx, "A node is killed", 3, work.Job{Kind: work.DeadNode, Client: work.Fleet})
	if err != nil {
		return err
	}
	s := all[0]
	table := r.report.Table(fmt.Sprintf("From the kill of a node with a lease of %v", work.Lease), "Median", "Longest")
	table.Row("to node_unreachable", report.Time(s.median(besideP50)), report.Time(s.longest(besideP50)))
	table.Row("to node_lost", report.Time(s.median(p50)), report.Time(s.longest(p50)))
	r.report.Target("fleet, dead node: longest time to node_lost, in leases", s.longest(p50)/float64(work.Lease), 1)
	return nil
}
