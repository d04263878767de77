package surface

import "context"

// Prompts finds the prompts of a browser that its protocol neither tells of nor forestalls.
type Prompts interface {
	// Prompt returns nil if the window shows none, or if that cannot be told.
	Prompt(ctx context.Context, w Window) *Prompt
}

// A Prompt is a dialog, a bubble or a menu that a browser shows over its page.
type Prompt struct {
	Title string
	// Modal says that the page gets no input until it is answered.
	Modal bool
	// IsMenu says that it has the keyboard all the same.
	IsMenu   bool
	Elements []Element
}
