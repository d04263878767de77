package chromium

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/page"
)

// This file makes a dialog of each prompt that the browser would show in a window of
// its own, where a capture would miss it and the page's input would be dropped.

// scriptDialog is for alert, confirm and prompt, and the question before a page is left.
func (t *Tab) scriptDialog(e *event) *dialog {
	d := &dialog{message: e.Message, accept: "OK", cancel: "Cancel"}
	switch e.Type {
	case "alert":
		d.cancel = ""
	case "prompt":
		d.entries = []entry{{role: roleEntry, text: e.DefaultPrompt}}
	case "beforeunload":
		d.message = cmp.Or(d.message, "Leave this page? Changes may not be saved.")
	}
	d.answer = func(ctx context.Context, in *Input, accepted bool, texts []string) error {
		_, err := writeOne(ctx, in, t.top.direct(), page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accepted, PromptText: strings.Join(texts, "")})
		if accepted && e.Type == "beforeunload" {
			t.Stir()
		}
		return err
	}
	return d
}

// resend comes before the reload of a page that was a form's answer.
func (t *Tab) resend() *dialog {
	return &dialog{
		message: "Reloading sends the form again, which may repeat what it did. Send it again?", accept: "Send again", cancel: "Cancel",
		answer: func(ctx context.Context, in *Input, accepted bool, _ []string) error {
			if !accepted {
				return nil
			}
			defer t.Stir()
			_, err := writeOne(ctx, in, t.top.direct(), page.Reload, page.ReloadParams{})
			return err
		},
	}
}

var permissions = map[string]string{
	"notifications": "show notifications", "geolocation": "know your location",
	"camera": "use your camera", "microphone": "use your microphone", "clipboard-read": "read the clipboard",
}

// told takes a message from follow.js.
func (t *Tab) told(payload string) {
	switch what, subject, _ := strings.Cut(payload, " "); {
	case what == "program":
		t.programs.add(fmt.Sprintf("%.200q", withoutCredentials(subject)))
	case what == "invalid":
		t.invalid.add(fmt.Sprintf("%.200q", subject))
	case what == "print":
		t.ask(t.printing())
	case what == "permission" && permissions[subject] != "":
		t.ask(t.permission(t.origin, subject))
	}
}

func (t *Tab) permission(origin, name string) *dialog {
	return &dialog{
		message: origin + " wants to " + permissions[name], accept: "Allow", cancel: "Block",
		answer: func(ctx context.Context, in *Input, accepted bool, _ []string) error {
			decision := browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: name}, Setting: browser.PermissionSettingDenied, Origin: origin}
			if accepted {
				decision.Setting = browser.PermissionSettingGranted
			}
			if _, err := writeOne(ctx, in, t.top.own(), browser.SetPermission, decision); err != nil {
				return err
			}
			_, _ = ask[any](ctx, t.document(), "tell", "decided "+name) // A page that has gone waits no more.
			return nil
		},
	}
}

func (t *Tab) printing() *dialog {
	return &dialog{
		message: "The page wants to print; nothing has been printed", accept: "Save as PDF", cancel: "Cancel",
		answer: func(ctx context.Context, in *Input, accepted bool, _ []string) error {
			if !accepted {
				return nil
			}
			printed, err := call(ctx, t.top, page.PrintToPDF, page.PrintToPDFParams{PrintBackground: new(true)})
			if err != nil {
				return err
			}
			return in.write(ctx, t.top, func() error {
				name := time.Now().Format("page-20060102-150405.000") + ".pdf"
				path, err := t.top.options.Save(name, printed.Data)
				if err != nil {
					return Refusal("the PDF could not be saved: " + err.Error())
				}
				saved := &download{downloadEvent: downloadEvent{State: "completed", Path: path, Received: float64(len(printed.Data))}}
				t.top.update(func() { t.top.downloads = append(t.top.downloads, saved) })
				return nil
			})
		},
	}
}
