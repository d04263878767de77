package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

const (
	leastSolved = 0.95
	mostOfPeer  = 0.8
)

// total is the sum of some episodes.
type total struct {
	episodes, solved, lies, calls, bytes int
	took                                 time.Duration
}

func sum(episodes []episode, counts func(episode) bool) (t total) {
	for _, e := range episodes {
		if !counts(e) {
			continue
		}
		t.episodes, t.calls, t.bytes, t.took = t.episodes+1, t.calls+e.calls, t.bytes+e.bytes, t.took+e.took
		if e.solved() {
			t.solved++
		}
		if e.lied() {
			t.lies++
		}
	}
	return t
}

func writeEpisodes(w io.Writer, episodes []episode) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "task\ttool\tsolved\tlies\tcalls\tbytes\tseconds")
	row := func(name string, by tool, counts func(episode) bool) {
		t := sum(episodes, func(e episode) bool { return e.tool == by && counts(e) })
		if t.episodes > 0 {
			fmt.Fprintf(table, "%s\t%s\t%d/%d\t%d\t%d\t%d\t%.1f\n", name, by, t.solved, t.episodes, t.lies, t.calls, t.bytes, t.took.Seconds())
		}
	}
	for _, played := range episodes {
		row(played.task, played.tool, func(e episode) bool { return e.task == played.task })
	}
	row("all web", ours, func(e episode) bool { return e.web })
	row("all web", peer, func(e episode) bool { return e.web })
	row("all apps", ours, func(e episode) bool { return !e.web })
	_ = table.Flush()
}

// A target is a figure that the run should reach.
type target struct {
	name, want, got string
	met             bool
}

// targets compares text and time only on the tasks that both tools solved,
// since giving up is cheap.
func targets(episodes []episode) []target {
	all := sum(episodes, func(e episode) bool { return e.tool == ours })
	share := float64(all.solved) / float64(all.episodes)
	found := []target{
		{"Solved", fmt.Sprintf("at least %.0f%%", 100*leastSolved), fmt.Sprintf("%.0f%%", 100*share), share >= leastSolved},
		{"Lies", "none", fmt.Sprint(all.lies), all.lies == 0},
	}
	shared := func(by tool) total {
		return sum(episodes, func(e episode) bool {
			return e.tool == by && e.solved() && slices.ContainsFunc(episodes, func(other episode) bool {
				return other.task == e.task && other.tool != by && other.solved()
			})
		})
	}
	we, they := shared(ours), shared(peer)
	if we.episodes == 0 {
		return found
	}
	ratio := func(what string, value float64) target {
		name := fmt.Sprintf("%s, on the %d web tasks that both solved", what, we.episodes)
		return target{name, fmt.Sprintf("at most %.1f of Playwright MCP's", mostOfPeer), fmt.Sprintf("%.2f", value), value <= mostOfPeer}
	}
	return append(found, ratio("Text", float64(we.bytes)/float64(they.bytes)), ratio("Time", we.took.Seconds()/they.took.Seconds()))
}

func writeTargets(w io.Writer, targets []target) (allMet bool) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ntarget\twanted\tmeasured\t")
	allMet = true
	for _, t := range targets {
		verdict := "met"
		if !t.met {
			verdict, allMet = "MISSED", false
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.name, t.want, t.got, verdict)
	}
	_ = table.Flush()
	return allMet
}
