package main

import (
	"cmp"
	"context"
	"os/exec"

	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
)

func (r *runner) realDriver(ctx context.Context) error {
	_, noForm := exec.LookPath("zenity")
	if err := cmp.Or(r.needTool(cuaruntime.Path("", cuaruntime.Version)), desktop.Check(), noForm); err != nil {
		r.skip("driver", err)
		return nil
	}
	cuahost, err := r.build(ctx, "..", "cuahost")
	if err != nil {
		return err
	}
	job := func(kind work.Kind, count int) work.Job {
		return work.Job{Kind: kind, Client: work.Deskhand, Count: r.size(count), Driver: []string{cuahost}}
	}
	starts, err := r.shuffled(ctx, "Real driver, recovery", 9, job(work.ColdStart, 5), job(work.Recovery, 5), job(work.Standby, 5))
	if err != nil {
		return err
	}
	r.report.Target("kill to the next read: against a cold start", starts[1].against(starts[0], p50), 1.2)
	r.report.Target("kill to the next read, warm standby: against a cold start", starts[2].against(starts[0], p50), 0.1)
	calls, err := r.shuffled(ctx, "Real driver, calls", 1, job(work.RealInput, 20), job(work.RealCapture, 20))
	if err != nil {
		return err
	}
	table := r.report.Table("Real runtime "+cuaruntime.Version, "p50", "Engine's CPU")
	for i, label := range []string{"cold start to the first read", "kill to the next read", "the same, with a warm standby"} {
		table.Row(label, report.Time(starts[i].median(p50)), "")
	}
	for i, label := range []string{"set_value in a small dialog", "capture of it"} {
		table.Row(label, report.Time(calls[i].median(p50)), report.Time(calls[i].median(cpu)))
	}
	return nil
}

func (r *runner) openCode(ctx context.Context) error {
	if err := r.needTool("agents/node_modules/opencode-ai"); err != nil {
		r.skip("opencode", err)
		return nil
	}
	all, err := r.shuffled(ctx, "Real OpenCode", 3, work.Job{Kind: work.OpenCode, Client: work.Deskhand, Count: 1})
	if err != nil {
		return err
	}
	request := func(n int) figure { return func(s work.Sample) float64 { return float64(s.Times[n]) } }
	table := r.report.Table("Real OpenCode, with an instant model", "Time")
	table.Row("first request", report.Time(all[0].median(request(0))))
	table.Row("second request, a new conversation", report.Time(all[0].median(request(1))))
	r.report.Target("OpenCode: second request against the first", all[0].median(func(s work.Sample) float64 { return request(1)(s) / request(0)(s) }), 0.1)
	return nil
}

func (r *runner) stream(ctx context.Context) error {
	// Ten times as long may cost ten times as much, and a fifth more for noise.
	const linear = 12
	jobs := []work.Job{
		{Kind: work.Chunks, Client: work.Deskhand, Count: r.size(500)},
		{Kind: work.Answer, Client: work.Deskhand, Count: r.size(10_000)},
		{Kind: work.Answer, Client: work.Deskhand, Count: r.size(100_000)},
	}
	all, err := r.shuffled(ctx, "Streaming", 5, jobs...)
	if err != nil {
		return err
	}
	table := r.report.Table("Streaming", "Time", "Allocated")
	table.Row("one chunk from agent to caller, p50", report.Time(all[0].median(p50)), "")
	for i := 1; i < len(jobs); i++ {
		table.Row("an answer of "+report.Number(float64(jobs[i].Count))+" chunks", report.Time(all[i].median(wall)), report.Bytes(all[i].median(allocated)))
	}
	r.report.Target("streaming: ms added to a chunk at p50", all[0].median(p50)/1e6, 1)
	r.report.Target("streaming, ten times as long: times the time", all[2].against(all[1], wall), linear)
	r.report.Target("streaming, ten times as long: times the memory", all[2].against(all[1], allocated), linear)
	return nil
}
