package atspi

import (
	"image"
	"testing"
)

func TestAListThatScrollsByItselfHasOnlyItsRowsInView(t *testing.T) {
	bar := &Node{Role: "scroll bar", Bounds: image.Rect(295, 0, 300, 300)}
	long, short, inViewport := &Node{Role: "list"}, &Node{Role: "list"}, &Node{Role: "list"}
	for _, children := range [][]*Node{{long, bar}, {short}, {{Role: "filler", Children: []*Node{inViewport}}, bar}} {
		new(Bus).markRows(t.Context(), &Node{Children: children})
	}
	if long.Rows != RowsInView || short.Rows != AllRows || inViewport.Rows != AllRows {
		t.Errorf("got %v, %v and %v", long.Rows, short.Rows, inViewport.Rows)
	}
}
