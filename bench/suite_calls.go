package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand/bench/internal/calls"
	"github.com/deskhand-engine/deskhand/bench/internal/report"
	"github.com/deskhand-engine/deskhand/bench/internal/work"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/internal/desktop"
)

const (
	// enlargement is how many times the usual size the large input has.
	enlargement = 10
	// linear is what that may cost: ten times as much, and a fifth more for noise.
	linear = 12
	// Growth is reckoned from at least so much, since less is mostly caches and the scheduler.
	leastTime, leastObjects = 5 * ms, 1000
)

// calls goes on after a scene that fails.
func (r *runner) calls(ctx context.Context) error {
	if err := cmp.Or(r.needTool(cuaruntime.ExecutablePath("", cuaruntime.ExecutableVersion)), desktop.Check()); err != nil {
		r.skip("calls", err)
		return nil
	}
	command, err := r.build(ctx, "..", "engine")
	if err != nil {
		return err
	}
	header := []string{"Milliseconds: usual input / ten times that"}
	for _, via := range calls.Interfaces {
		header = append(header, string(via))
	}
	table := r.report.Table(append(header, "CPU", "Growth")...)
	var steepest float64
	usual := map[string][]work.CallSamples{}
	for _, scene := range calls.Scenes {
		if !slices.Contains(r.scenes, scene.Name) || ctx.Err() != nil {
			continue
		}
		bySize, failure := r.scene(ctx, scene, command)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", scene.Name, failure))
			continue
		}
		usual[scene.Name], steepest = bySize[0], max(steepest, addRows(table, scene, bySize))
	}
	if steepest > 0 {
		r.report.Target("ten times the input: the steepest growth of any call", steepest, linear)
	}
	if cold, warm := usual[calls.Cold], usual[calls.Warm]; cold != nil && warm != nil {
		for _, via := range []calls.Interface{calls.Go, calls.HTTP} {
			r.report.Target("first picture, warm against cold: "+string(via), series(warm[0].By[via]).median(wall)/series(cold[0].By[via]).median(wall), 0.1)
		}
	}
	return err
}

// scene returns the samples of the usual input, and those of the large one if there is any.
func (r *runner) scene(ctx context.Context, scene calls.Scene, command string) (bySize [][]work.CallSamples, _ error) {
	fmt.Fprintln(r.progress, "Calls:", scene.Name)
	sizes := slices.Compact([]int{scene.Size, enlargement * scene.Size})
	if r.quick {
		sizes = sizes[:1]
	}
	for i, size := range sizes {
		rounds := r.roundsOr(3 - i) // The large input takes most of the time.
		sample, err := r.once(ctx, work.Job{Kind: work.Scene, Scene: scene.Name, Size: size, Count: rounds, Command: command}, 0)
		if err != nil {
			return nil, err
		}
		bySize = append(bySize, sample.Calls)
		for _, call := range sample.Calls {
			for _, via := range calls.Interfaces {
				name := fmt.Sprintf("scene=%s/size=%d/call=%s/via=%s", scene.Name, size, strings.ReplaceAll(call.Name, " ", "_"), via)
				for _, once := range call.By[via] {
					r.report.Runs = append(r.report.Runs, report.Run{Name: name, Count: 1, Values: values(once)})
				}
			}
		}
	}
	return bySize, nil
}

// addRows returns the steepest growth among the scene's calls.
func addRows(table *report.Table, scene calls.Scene, bySize [][]work.CallSamples) (steepest float64) {
	table.Row("**" + strings.Replace(scene.Input, "%d", fmt.Sprint(scene.Size), 1) + "**")
	for i, call := range bySize[0] {
		cell := func(via calls.Interface, of figure) string {
			var medians []string
			for _, all := range bySize {
				if s := series(all[i].By[via]); s != nil {
					medians = append(medians, report.Milliseconds(s.median(of)))
				}
			}
			return strings.Join(medians, " / ")
		}
		row := []string{call.Name}
		for _, via := range calls.Interfaces {
			row = append(row, cell(via, wall))
		}
		row = append(row, cmp.Or(cell(calls.Go, cpu), cell(calls.HTTP, cpu)))
		if len(bySize) > 1 {
			grown := growth(call, bySize[1][i])
			row, steepest = append(row, growthText(grown)), max(steepest, grown)
		}
		table.Row(row...)
	}
	return steepest
}

// growth is the most times that a call's time, or its count of allocations, has grown through any
// interface. It goes by each one's least, since noise only ever adds.
func growth(usual, large work.CallSamples) (most float64) {
	for via := range usual.By {
		before, after := series(usual.By[via]), series(large.By[via])
		most = max(most, after.least(wall)/max(before.least(wall), leastTime), after.least(objects)/max(before.least(objects), leastObjects))
	}
	return most
}

func growthText(times float64) string {
	text := strings.TrimSuffix(fmt.Sprintf("%.1f", times), ".0")
	if times > linear {
		return "**" + text + "**"
	}
	return text
}
