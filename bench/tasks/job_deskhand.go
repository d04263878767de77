package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskhand-engine/deskhand"
	m "github.com/deskhand-engine/deskhand/messages"
)

// deskhandOperator takes a turn as one batch of steps by name.
type deskhandOperator struct {
	*model
	site string
}

func (d *deskhandOperator) take(turn []step) string {
	if i := slices.IndexFunc(turn, func(s step) bool { return s.verb == toOverfill }); i >= 0 {
		if res := d.try("batch", d.batchOf(turn[:i+1])); res.Code != m.CodeTextMismatch && !res.OK {
			d.giveUp("%w", res.Err())
		} else if res.OK {
			d.giveUp("%s was said to hold %s", turn[i].label, turn[i].value)
		}
		return d.take(turn[i+1:])
	}
	res := d.act(d.batchOf(turn))
	if !res.OK || turn[len(turn)-1].verb != toRead {
		return ""
	}
	last := res.Steps[len(res.Steps)-1]
	if last.Truncated || last.Pages > 1 {
		d.giveUp("the read is not whole")
	}
	return last.Content
}

func (d *deskhandOperator) batchOf(turn []step) args {
	var steps []args
	for _, s := range turn {
		a := args{"action": "set_value", "value": s.value}
		switch s.verb {
		case toLook:
			return args{"action": "batch", "steps": steps, "capture_after": true, "mode": "ax"}
		case toOpen:
			a = args{"action": "navigate", "url": d.site + s.value}
		case toClick, toDownload:
			a = args{"action": "click"}
		case toType:
			a = typing(s.value)
		case toPress:
			a = key(strings.ToLower(s.value))
		case toAwait:
			a = args{"action": "wait_for", "seconds": 30}
		case toRead:
			a = args{"action": "read"}
		}
		if a["action"] == "set_value" && s.label != "" {
			s.role = "" // It means a field anyway.
		}
		for name, text := range map[string]string{"label": s.label, "role": s.role, "within": s.within} {
			if text != "" {
				a[name] = text
			}
		}
		steps = append(steps, a)
	}
	return batch(steps...)
}

func (d *deskhandOperator) lend(t *trial) error {
	tool := deskhand.ComputerTool()
	t.description = fmt.Sprintf("The body is the tool's JSON arguments. Chromium is open.\n%s\n%s", tool.Description, tool.Schema)
	t.call = func(request []byte) (string, []string) {
		res, _ := d.session.DoJSON(d.ctx, request) // The result holds the error too.
		if res.Image == nil {
			return res.Text(), nil
		}
		file := filepath.Join(d.home, res.CallID+".png")
		data, err := res.Image.Bytes()
		if err = errors.Join(err, os.WriteFile(file, data, 0o600)); err != nil {
			return err.Error(), nil
		}
		return res.Text(), []string{file}
	}
	return nil
}
