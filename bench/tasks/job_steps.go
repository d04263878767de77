package main

import "slices"

// A step of a job's policy says what to do by the names on the screen, for any tool.
type step struct {
	verb verb
	// role is ARIA's. within is text of the element's row.
	role, label, within string
	value               string
	// selector is given to the peers, at no cost, where they cannot find the element by its name.
	selector string
	// byHand is what the peers do in its place, where they have no such step.
	byHand []step
	// learn takes values from what a read gave.
	learn func(text string, v variant)
}

type verb int

const (
	toOpen verb = iota
	toClick
	toFill
	// toOverfill enters a value that the app will not keep. A tool that reads back must say so.
	toOverfill
	// toType enters text where the caret is.
	toType
	toTick
	toChoose
	toPress
	toUpload
	toDownload
	toAwait
	toRead
	toLook
)

// look ends a turn. A policy looks at each screen whose fields it fills in, and at the last.
var look = step{verb: toLook}

func open(path string) step            { return step{verb: toOpen, value: path} }
func click(role, label string) step    { return step{verb: toClick, role: role, label: label} }
func button(label string) step         { return click("button", label) }
func link(label string) step           { return click("link", label) }
func fill(label, text string) step     { return enter(toFill, "textbox", label, text) }
func tick(label string) step           { return enter(toTick, "checkbox", label, "true") }
func untick(label string) step         { return enter(toTick, "checkbox", label, "false") }
func choose(label, option string) step { return enter(toChoose, "combobox", label, option) }
func upload(label, file string) step   { return enter(toUpload, "", label, file) }
func download(label, file string) step { return enter(toDownload, "link", label, file) }
func typeIn(label, text string) step   { return enter(toType, "textbox", label, text) }
func press(chord string) step          { return step{verb: toPress, value: chord} }
func await(text string) step           { return step{verb: toAwait, label: text} }

func enter(v verb, role, label, value string) step {
	return step{verb: v, role: role, label: label, value: value}
}

// read ends a turn too.
func read(role, label string, learn func(text string, v variant)) step {
	return step{verb: toRead, role: role, label: label, learn: learn}
}

func (s step) as(role string) step     { s.role = role; return s }
func (s step) in(row string) step      { s.within = row; return s }
func (s step) at(selector string) step { s.selector = selector; return s }
func (s step) or(byHand ...step) step  { s.byHand = append([]step{}, byHand...); return s }

func (s step) with(v variant) step {
	s.label, s.within, s.value, s.selector = v.expand(s.label), v.expand(s.within), v.expand(s.value), v.expand(s.selector)
	s.byHand = slices.Clone(s.byHand)
	for i := range s.byHand {
		s.byHand[i] = s.byHand[i].with(v)
	}
	return s
}

// forPeers replaces each step that the peers must take by hand.
func forPeers(steps []step) (plain []step) {
	for _, s := range steps {
		if s.byHand == nil {
			plain = append(plain, s)
		}
		plain = append(plain, s.byHand...)
	}
	return plain
}

// An operator works a browser through one tool, in that tool's cheapest plain way.
type operator interface {
	// take does one turn's steps, and returns the text that they read.
	take(turn []step) string
	// lend hands the browser to a model.
	lend(t *trial) error
}

// follow plays a policy turn by turn. What it reads replaces values of v.
func follow(op operator, policy []step, v variant) {
	var turn []step
	for i, s := range policy {
		if turn = append(turn, s.with(v)); s.verb != toLook && s.verb != toRead && i < len(policy)-1 {
			continue
		}
		text := op.take(turn)
		if turn = nil; s.learn != nil {
			s.learn(text, v)
		}
	}
}
