package computer_test

import (
	"strings"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/approval"
	m "github.com/deskhand-engine/deskhand/messages"
)

func TestUnderPrepareOnlyCommitsAreAsked(t *testing.T) {
	const name = `{"action":"type","label":"Name","text":"Ada"};`
	for actions, commits := range map[string]bool{
		name + `{"action":"type","text":" L"}`:                                    false,
		name + `{"action":"key","keys":"backspace"}`:                              false,
		`{"action":"set_value","label":"Email","value":"a@b.example"}`:            false,
		`{"action":"click","label":"Name","delivery_mode":"foreground"}`:          false,
		`{"action":"scroll","direction":"down"}`:                                  false,
		`{"action":"focus_app","app":"mousepad","raise_window":true}`:             false,
		`{"action":"capture","app":"mousepad"};{"action":"click","label":"File"}`: false,
		`{"action":"click","label":"OK"}`:                                         true,
		`{"action":"click","coordinate":[1,1]}`:                                   true,
		`{"action":"type","label":"Name","text":"Ada\n"}`:                         true,
		`{"action":"type","label":"Name","text":"Ada\t\t\t "}`:                    true,
		name + `{"action":"key","keys":"enter"}`:                                  true,
		name + `{"action":"key","keys":"ctrl+s"}`:                                 true,
		name + `{"action":"key","keys":"tab"};{"action":"type","text":" "}`:       true,
		`{"action":"launch_app","app":"zenity"}`:                                  true,
	} {
		t.Run(actions, func(t *testing.T) {
			var asked []string
			deny := asking(func(req m.ApprovalRequest) m.Answer {
				asked = append(asked, req.Key)
				return m.AnswerDeny
			})
			for _, rules := range []approval.Policy{{Allow: []string{"cua:prepare"}}, {Bypass: true, Deny: []string{"cua:commit"}}} {
				r, steps := onForm(t, deny, policy(rules)), strings.Split(actions, ";")
				for _, step := range steps[:len(steps)-1] {
					r.do("%s", step)
				}
				before := len(r.Effects())
				if res := r.try("%s", steps[len(steps)-1]); commits {
					r.fails(res, m.NotSent, m.CodeApprovalDenied)
					r.landed(before)
				} else {
					r.succeeds(res)
				}
			}
			if got := strings.Join(asked, " "); commits && got != approval.CommitKey || !commits && got != "" {
				t.Errorf("asked for %q", got)
			}
		})
	}
}

func TestKeysByEffectBesideOtherRules(t *testing.T) {
	const fill, submit = `{"action":"type","label":"Name","text":"Ada"}`, `{"action":"click","label":"OK"}`
	for _, c := range []struct {
		allow, deny  string
		fill, submit m.Code
	}{
		{"cua:prepare", "", "", m.CodeApprovalUnavailable},
		{"cua:prepare cua:commit", "", "", ""},
		{"cua:prepare cua:click:*", "", "", ""},
		{"cua:prepare cua:commit", "cua:type:*", m.CodeApprovalDenied, ""},
		{"cua:prepare@Zenity cua:commit@mousepad", "", "", m.CodeApprovalUnavailable},
		{"cua:prepare@mousepad cua:click:*@zenity", "", m.CodeApprovalUnavailable, ""},
		{"cua:*", "cua:commit@zenity", "", m.CodeApprovalDenied},
		{"cua:*", "cua:commit@mousepad cua:*@https://shop.example", "", ""},
		{"cua:*", "cua:type:*@zenity", m.CodeApprovalDenied, ""},
	} {
		r := onForm(t, policy(approval.Policy{Allow: strings.Fields(c.allow), Deny: strings.Fields(c.deny)}))
		if filled, submitted := r.try(fill), r.try(submit); filled.Code != c.fill || submitted.Code != c.submit {
			t.Errorf("%+v: %s\n%s", c, filled.Text(), submitted.Text())
		}
	}
}

func TestARequestSaysThatMaskedTextEndsWithEnter(t *testing.T) {
	var shown m.ApprovalRequest
	r := onForm(t, asking(func(req m.ApprovalRequest) m.Answer {
		shown = req
		return m.AnswerDeny
	}), func(c *deskhand.Config) { c.Policy.Allow = []string{approval.PrepareKey} })
	if r.try(`{"action":"type","label":"Password","text":"secret\n"}`); shown.Detail != "and press Enter" || strings.Contains(shown.Text, "secret") {
		t.Errorf("the approver saw %q, %q", shown.Text, shown.Detail)
	}
}
