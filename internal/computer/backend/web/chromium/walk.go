package chromium

import (
	"context"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
)

// mostElements is the largest document that is read by one snapshot. Of a larger one, only what is near the viewport is.
const mostElements = 30_000

// walked is the answer of walk.js.
type walked struct {
	Nodes []struct {
		Parent     int               `json:"parent"`
		ID         cdp.BackendNodeID `json:"id"`
		Tag        string            `json:"tag"`
		Text       string            `json:"text"`
		Checked    bool              `json:"checked"`
		Attributes []string          `json:"attributes"`
		Look       int               `json:"look"`
		Box        [4]float64        `json:"box"`
	} `json:"nodes"`
	Looks   []string `json:"looks"`
	Partial bool     `json:"partial"`
	ScrollX float64  `json:"scrollX"`
	ScrollY float64  `json:"scrollY"`
}

// walk reads a document within bounds. It sees no handlers, closed shadow trees or frames of the same site.
func walk(ctx context.Context, root *frame, view Viewport) ([]*document, error) {
	r := &Ref{frame: root}
	params, err := r.functionCall(ctx, walkScript, []any{styleNames, view.Elements > mostElements})
	if err != nil {
		return nil, err
	}
	result, err := call(ctx, root.session, runtime.CallFunctionOn, params)
	if err != nil {
		return nil, err
	}
	raw, err := decodeStep[walked](result)
	if err != nil {
		return nil, err
	}
	looks := make([][]string, len(raw.Looks))
	for i, look := range raw.Looks {
		looks[i] = strings.Split(look, "\n")
	}
	d := &document{frame: root, url: view.URL, base: view.URL, partial: raw.Partial, scrollX: raw.ScrollX, scrollY: raw.ScrollY, nodes: make([]node, len(raw.Nodes)+1)}
	d.root = &d.nodes[0]
	d.root.doc = d
	for i, from := range raw.Nodes {
		n := &d.nodes[i+1]
		*n = node{doc: d, order: i + 1, id: from.ID, parent: &d.nodes[from.Parent+1], tag: from.Tag, text: from.Text, attributes: from.Attributes, checked: from.Checked}
		n.parent.children, n.listens = append(n.parent.children, n), n.has("onclick")
		if from.Look >= 0 {
			n.styles, n.box = looks[from.Look], box{from.Box[0], from.Box[1], from.Box[2], from.Box[3]}
		}
	}
	return []*document{d}, nil
}
