package main

import (
	"context"
	"fmt"
	"slices"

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
	jobs := []work.Job{
		{Kind: work.Idle, Client: work.Deskhand, Sessions: r.size(200)},
		{Kind: work.Idle, Client: work.GoSDK, Sessions: r.size(50)},
	}
	all, err := r.shuffled(ctx, "Idle session", 3, jobs...)
	if err != nil {
		return err
	}
	each := func(i int) float64 { return all[i].median(held) / float64(jobs[i].Sessions) }
	table := r.report.Table("Idle session after one capture", "Heap and stack")
	for i, job := range jobs {
		table.Row(string(job.Client), report.Bytes(each(i)))
	}
	r.report.Target("idle session, image not kept: KiB", each(0)/kib, sessionLimit/kib)
	return nil
}

func (r *runner) scale(ctx context.Context) error {
	crowd := func(client work.Client, sessions int) work.Job {
		return work.Job{Kind: work.Crowd, Client: client, Sessions: sessions, Count: r.size(max(30_000, 5*sessions))}
	}
	// go-sdk stops at 100, since 1,000 of its sessions hold 3.5 GiB.
	jobs := []work.Job{
		crowd(work.Deskhand, 1), crowd(work.Deskhand, 10), crowd(work.Deskhand, 100), crowd(work.Deskhand, 1000),
		crowd(work.GoSDK, 1), crowd(work.GoSDK, 10), crowd(work.GoSDK, 100),
	}
	huge := crowd(work.InProcess, 10_000)
	if r.quick {
		jobs = slices.DeleteFunc(jobs, func(job work.Job) bool { return job.Sessions == 1000 || job.Client == work.GoSDK && job.Sessions > 10 })
		huge = crowd(work.InProcess, 100)
	}
	all, err := r.shuffled(ctx, "Sessions on real children", 7, jobs...)
	if err != nil {
		return err
	}
	inProcess, err := r.shuffled(ctx, "Sessions in process", 1, huge)
	if err != nil {
		return err
	}
	jobs, all = append(jobs, huge), append(all, inProcess...)

	table := r.report.Table("Sessions, all clicking at once", "Clicks a second", "p50", "p99", "CPU", "Heap and stack", "Threads")
	var failed float64
	for i, job := range jobs {
		s := all[i]
		rate := s.median(func(s work.Sample) float64 { return float64(len(s.Times)) / s.Wall.Seconds() })
		table.Row(fmt.Sprintf("%s, %d", job.Client, job.Sessions), report.Number(rate), report.Time(s.median(p50)), report.Time(s.median(p99)),
			report.Time(s.median(cpu)), report.Bytes(s.median(held)), report.Number(s.median(threads)))
		r.report.Scale = append(r.report.Scale, report.Point{Client: string(job.Client), Sessions: job.Sessions, P50: s.median(p50), P99: s.median(p99), Held: s.median(held)})
		if job.Client != work.GoSDK {
			failed += s.total(failures)
		}
	}
	r.report.Target(fmt.Sprintf("1 to %d sessions: errors", huge.Sessions), failed, 0)

	last := slices.IndexFunc(jobs, func(job work.Job) bool { return job.Client != work.Deskhand }) - 1
	few, many, n := all[1], all[last], jobs[last].Sessions
	r.report.Target(fmt.Sprintf("%d sessions: CPU per call against 10", n), many.against(few, cpu), 2)
	// The runtime's own pool varies by a few threads from run to run.
	r.report.Target(fmt.Sprintf("%d sessions: threads added per session", n), max(0, many.median(threads)-few.median(threads))/float64(n-10), 0.01)
	r.report.Target(fmt.Sprintf("%d sessions, images kept: KiB each beyond the budget", n), max(0, many.median(held)-captureBudget)/float64(n)/kib, sessionLimit/kib)
	return nil
}

func (r *runner) faults(ctx context.Context) error {
	var jobs []work.Job
	for _, kind := range []work.Kind{work.Healthy, work.Hung, work.CrashLoop} {
		jobs = append(jobs, work.Job{Kind: kind, Client: work.Deskhand, Sessions: 100, Count: r.size(2000)})
	}
	all, err := r.shuffled(ctx, "Faulty neighbours", 5, jobs...)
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
