package main

import (
	"cmp"
	"context"

	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
)

func (r *runner) recovery(ctx context.Context) error {
	if err := cmp.Or(r.needTool(cuaruntime.Path("", cuaruntime.Version)), desktop.Check()); err != nil {
		r.skip("recovery", err)
		return nil
	}
	cuahost, err := r.build(ctx, "..", "cuahost")
	if err != nil {
		return err
	}
	job := func(kind work.Kind) work.Job {
		return work.Job{Kind: kind, Client: work.Deskhand, Count: r.size(4), Driver: []string{cuahost}}
	}
	starts, err := r.shuffled(ctx, "Recovery", 3, job(work.ColdStart), job(work.Recovery), job(work.Standby))
	if err != nil {
		return err
	}
	r.report.Target("kill to the next read: against a cold start", starts[1].against(starts[0], p50), 1.2)
	r.report.Target("kill to the next read, warm standby: against a cold start", starts[2].against(starts[0], p50), 0.1)
	table := r.report.Table("Real runtime "+cuaruntime.Version, "p50")
	for i, label := range []string{"cold start to the first read", "kill to the next read", "the same, with a warm standby"} {
		table.Row(label, report.Time(starts[i].median(p50)))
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
