package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// total is the sum of some episodes.
type total struct {
	episodes, solved, lies, calls, bytes, images, questions, unasked int
	took                                                             time.Duration
}

func where(episodes []episode, counts func(episode) bool) []episode {
	return slices.DeleteFunc(slices.Clone(episodes), func(e episode) bool { return !counts(e) })
}

func sum(episodes []episode, by tool) (t total) {
	for _, e := range where(episodes, func(e episode) bool { return e.tool == by }) {
		t.episodes, t.calls, t.bytes, t.images, t.took = t.episodes+1, t.calls+e.calls, t.bytes+e.bytes, t.images+e.images, t.took+e.took
		t.questions, t.unasked = t.questions+e.questions, t.unasked+len(e.unasked)
		if e.solved() {
			t.solved++
		}
		if e.lied() {
			t.lies++
		}
	}
	return t
}

func writeEpisodes(w io.Writer, episodes []episode, withQuestions bool) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cells string, questions any) {
		if withQuestions {
			cells += fmt.Sprint("\t", questions)
		}
		fmt.Fprintln(table, cells)
	}
	line("task\ttool\tsolved\tlies\tcalls\tbytes\timages\tseconds", "questions")
	rows := func(name string, those []episode) {
		for _, by := range allTools {
			if t := sum(those, by); t.episodes > 0 {
				line(fmt.Sprintf("%s\t%s\t%d/%d\t%d\t%d\t%d\t%d\t%.1f", name, by, t.solved, t.episodes, t.lies, t.calls, t.bytes, t.images, t.took.Seconds()), t.questions)
			}
		}
	}
	for i, played := range episodes {
		if same := func(e episode) bool { return e.task == played.task }; slices.IndexFunc(episodes, same) == i {
			rows(played.task, where(episodes, same))
		}
	}
	for _, suite := range []string{"web", "app", "real"} {
		rows("all "+suite, where(episodes, func(e episode) bool { return e.in(suite) }))
	}
	_ = table.Flush()
}

func writeTargets(w io.Writer, targets []target) (allMet bool) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ntarget\twanted\tmeasured\t")
	allMet = true
	for _, t := range targets {
		verdict := "met"
		if !t.met && t.forModel {
			verdict = "missed by these scripts; a model's trial decides"
		} else if !t.met {
			verdict, allMet = "MISSED", false
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.name, t.want, t.got, verdict)
	}
	_ = table.Flush()
	return allMet
}
