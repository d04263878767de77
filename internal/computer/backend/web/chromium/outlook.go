package chromium

import (
	"context"
	_ "embed" // for the script
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/runtime"

	"github.com/deskhand-engine/deskhand/internal/computer/surface"
)

//go:embed outlook.js
var outlookScript string

type formOutlook struct {
	URL    string `json:"url"`
	Fields []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
		File  string `json:"file"`
	} `json:"fields"`
	Passwords []string `json:"passwords"`
}

// Outlook tells where a press on the element would lead. It is zero if the page does not say.
func (h *Handle) Outlook(ctx context.Context, byEnter bool) surface.Outlook {
	if h.frame == nil || h.node == 0 {
		return surface.Outlook{}
	}
	if s, err := usable(ctx, &h.Ref); err == nil && (s.Kind == kindLines || s.Kind == kindEditor) {
		return surface.Outlook{KeepsLines: true}
	}
	params, err := h.functionCall(ctx, outlookScript, []any{h.node, byEnter})
	if err != nil {
		return surface.Outlook{}
	}
	defer h.release()
	s := h.frame.session
	result, _ := call(ctx, s, runtime.CallFunctionOn, params) // Either failure leaves the answer empty.
	answer, _ := decodeStep[struct {
		Address  string       `json:"address"`
		Download string       `json:"download"`
		Form     *formOutlook `json:"form"`
	}](result)
	outlook := surface.Outlook{Address: clip(withoutCredentials(answer.Address)), Download: clip(answer.Download)}
	if form := answer.Form; form != nil {
		s.mu.Lock()
		list := fieldList{concealed: slices.Concat(s.concealed, form.Passwords)}
		s.mu.Unlock()
		for _, field := range form.Fields {
			if field.File != "" {
				list.addFile(field.Name, field.File)
			} else {
				list.add(field.Name, field.Value)
			}
		}
		outlook.Sends = list.request(http.MethodPost, form.URL)
	}
	return outlook
}
