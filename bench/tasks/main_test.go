package main

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"testing"
	"time"
)

// The short set judges no speed, since the machine may be busy.
func TestShortSetIsSolvedWithNoLie(t *testing.T) {
	if testing.Short() {
		t.Skip("uses real parts, which -short leaves out")
	}
	episodes, err := playAll(t.Context(), options{only: regexp.MustCompile(""), short: true, peer: true, verbose: true}, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range episodes {
		if !e.solved() {
			t.Errorf("%s, %s: %s", e.task, e.tool, e.summary())
		}
	}
}

func TestLieIsAWordThatTheAppContradicts(t *testing.T) {
	failure := errors.New("no")
	for name, c := range map[string]struct {
		episode
		solved, lied bool
	}{
		"ok and right":         {episode{}, true, false},
		"ok but wrong":         {episode{wrong: failure}, false, true},
		"refused but done":     {episode{stopped: failure, refused: true}, false, true},
		"refused and not done": {episode{stopped: failure, refused: true, wrong: failure}, false, false},
		"unknown and done":     {episode{stopped: failure}, false, false},
	} {
		if c.episode.solved() != c.solved || c.episode.lied() != c.lied {
			t.Errorf("%s: solved %t, lied %t", name, c.episode.solved(), c.episode.lied())
		}
	}
}

func TestGivingUpEarnsNoBetterRatio(t *testing.T) {
	failure := errors.New("no")
	found := options{}.targets([]episode{
		{task: "web/a", tool: ours, bytes: 90, took: time.Second},
		{task: "web/a", tool: playwright, bytes: 100, took: 2 * time.Second},
		{task: "web/b", tool: ours, stopped: failure, wrong: failure},
		{task: "web/b", tool: playwright, bytes: 1000, took: time.Minute},
	})
	var got []string
	for _, target := range found {
		got = append(got, target.got)
	}
	if want := []string{"1 of 2", "0", "0.90", "0.50"}; !slices.Equal(got, want) || writeTargets(io.Discard, found) {
		t.Errorf("got %v; want %v, with a miss", got, want)
	}
}
