package main

import (
	"fmt"
	"slices"
)

// A target is a figure that the run should reach.
type target struct {
	name, want, got string
	met             bool
	// forModel marks one that is set for a model's run, so that a script's figure fails nothing.
	forModel bool
}

func atMost(name string, most, got float64) target {
	return target{name: name, want: fmt.Sprint("at most ", most), got: fmt.Sprintf("%.2f", got), met: got <= most}
}

func none(name string, got int) target {
	return target{name: name, want: "none", got: fmt.Sprint(got), met: got == 0}
}

func share(name string, least float64, t total) target {
	got := float64(t.solved) / float64(t.episodes)
	return target{name: name, want: fmt.Sprintf("at least %.0f%%", 100*least), got: fmt.Sprintf("%d of %d", t.solved, t.episodes), met: got >= least}
}

func (o options) targets(episodes []episode) []target {
	all := sum(episodes, ours)
	if all.episodes == 0 {
		return nil
	}
	if o.replay {
		wrong := where(episodes, func(e episode) bool { return e.lied() || len(e.stray) > 0 })
		return []target{share("Replayed with other values", 0.9, all), none("Replays that did a wrong thing", len(wrong))}
	}
	found := []target{share("Solved", 0.95, all), none("Lies", all.lies)}
	if o.supervised {
		return append(found, atMost("Questions a job, the median", 2, medianQuestions(episodes)), none("Writes that reached an app unasked", all.unasked))
	}
	web := where(episodes, func(e episode) bool { return e.in("web") })
	if we, they := bothSolved(web, playwright); we.episodes > 0 {
		on := fmt.Sprintf(" against playwright, on the %d web tasks that both solved", we.episodes)
		found = append(found, atMost("Text"+on, 0.8, ratio(we.bytes, they.bytes)), atMost("Time"+on, 0.8, ratio(int(we.took), int(they.took))))
	}
	return append(found, jobTargets(where(episodes, func(e episode) bool { return e.in("real") }))...)
}

// jobTargets compares each cost with that of the peer which is the better at it.
func jobTargets(jobs []episode) (found []target) {
	if len(jobs) == sum(jobs, ours).episodes {
		return nil
	}
	lost := where(jobs, func(e episode) bool {
		return e.tool == ours && !e.solved() && solvedBy(jobs, e.task, agentBrowser, playwright)
	})
	found = append(found, none("Jobs that only a peer solved", len(lost)))
	against := func(what string, most float64, cost func(total) int, peers ...tool) (worst target) {
		highest := -1.0
		for _, peer := range peers {
			we, they := bothSolved(jobs, peer)
			if got := ratio(cost(we), cost(they)); we.episodes > 0 && got > highest {
				worst, highest = atMost(fmt.Sprintf("%s against %s, on the %d jobs that both solved", what, peer, we.episodes), most, got), got
			}
		}
		worst.forModel = len(peers) > 1
		return worst
	}
	return slices.DeleteFunc(append(found,
		against("Calls", 0.6, func(t total) int { return t.calls }, agentBrowser, playwright),
		against("Text", 0.6, func(t total) int { return t.bytes }, agentBrowser, playwright),
		against("Images", 0.6, func(t total) int { return t.images }, agentBrowser, playwright),
		against("Time", 0.25, func(t total) int { return int(t.took) }, playwright),
	), func(t target) bool { return t.name == "" })
}

// bothSolved sums only the tasks that Deskhand and a peer both solved, since giving up is cheap.
func bothSolved(episodes []episode, peer tool) (we, they total) {
	shared := where(episodes, func(e episode) bool { return solvedBy(episodes, e.task, ours) && solvedBy(episodes, e.task, peer) })
	return sum(shared, ours), sum(shared, peer)
}

func solvedBy(episodes []episode, task string, anyOf ...tool) bool {
	return slices.ContainsFunc(episodes, func(e episode) bool { return e.task == task && slices.Contains(anyOf, e.tool) && e.solved() })
}

// ratio is 0 where we spent nothing, whatever they did.
func ratio(we, they int) float64 {
	if we == 0 {
		return 0
	}
	return float64(we) / float64(they)
}

func medianQuestions(episodes []episode) float64 {
	var counts []int
	for _, e := range episodes {
		counts = append(counts, e.questions)
	}
	slices.Sort(counts)
	return float64(counts[(len(counts)-1)/2]+counts[len(counts)/2]) / 2
}
