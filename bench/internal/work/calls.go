package work

import (
	"context"
	"fmt"
	"slices"

	"github.com/deskhand-engine/deskhand/bench/internal/calls"
)

// CallSamples has a call's samples for each interface, one for each time that it was made.
type CallSamples struct {
	Name string
	By   map[calls.Interface][]Sample
}

// scene makes each of a scene's calls once to warm up, and then Count times through each interface in turn.
func (j Job) scene(ctx context.Context) (s Sample, err error) {
	rig, err := calls.NewRig(ctx, calls.Options{Tools: j.Tools, Scratch: j.Scratch, Command: j.Command, Warm: j.Scene == calls.Warm})
	if err != nil {
		return s, err
	}
	defer rig.Close()
	scene := calls.Scenes[slices.IndexFunc(calls.Scenes, func(scene calls.Scene) bool { return scene.Name == j.Scene })]
	list, err := scene.Prepare(ctx, rig, j.Size)
	if err != nil {
		return s, err
	}
	for _, call := range list {
		offered := slices.DeleteFunc(slices.Clone(calls.Interfaces), func(via calls.Interface) bool { return call.Ways[via] == nil })
		found := CallSamples{call.Name, map[calls.Interface][]Sample{}}
		for i, via := range append(offered[:1:1], slices.Repeat(offered, j.Count)...) {
			sample, err := timeCall(ctx, call, via)
			if err != nil {
				return s, fmt.Errorf("%s, through %s: %w", call.Name, via, err)
			}
			if i > 0 {
				found.By[via] = append(found.By[via], sample)
			}
		}
		s.Calls = append(s.Calls, found)
	}
	return s, nil
}

func timeCall(ctx context.Context, call calls.Call, via calls.Interface) (s Sample, err error) {
	if call.Before != nil {
		err = call.Before(ctx)
	}
	if err == nil {
		err = s.meter(func() error { return call.Ways[via](ctx) })
	}
	if err == nil && call.After != nil {
		err = call.After(ctx)
	}
	return s, err
}
