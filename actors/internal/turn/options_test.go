package turn_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/acp"
	"github.com/deskhand-engine/deskhand/approval"
	"github.com/deskhand-engine/deskhand/messages"
	"github.com/deskhand-engine/deskhand/sim"
)

// withModes is an agent that starts in a mode that does not ask, as Claude does.
func withModes(profile acp.Profile) agentSetup {
	profile.Name = "claude"
	return agentSetup{Profile: profile, Sim: sim.AgentOptions{
		Options: map[string][]string{"mode": {"auto", "default", "plan"}, "effort": {"medium", "low"}, "allow_all": {"off", "on"}},
		Script: func(_ context.Context, turn *sim.AgentTurn) error {
			turn.Say(fmt.Sprint(turn.Options["mode"], " ", turn.Options["effort"], " ", turn.Options["allow_all"]))
			return nil
		},
	}}
}

func choosing(mode, effort string, options map[string]string) deskhand.ChatRequest {
	req := chatOf("c", "go")
	req.Mode, req.Effort, req.Options = mode, effort, options
	return req
}

func TestOptionsHoldForOneRequest(t *testing.T) {
	withModes(acp.Profile{}).run(t, func(t *testing.T, f *agentFixture) {
		for _, c := range []struct {
			req            deskhand.ChatRequest
			want, warnings string
		}{
			{choosing("", "", nil), "default medium off", ""},
			{choosing("AUTO", "low", map[string]string{"allow_all": "on"}), "auto low on", ""},
			{choosing("", "", nil), "default medium off", ""},
			{choosing("", "low", nil), "default low off", ""},
			{choosing("", "extreme", nil), "default medium off", messages.WarnOptionIgnored},
		} {
			if response := f.chat(c.req); response.Message().Content != c.want || warningCodes(response) != c.warnings {
				t.Errorf("got %+v, want %s", response, c.want)
			}
		}
	})
}

func TestProfileChoosesTheDefaultOptions(t *testing.T) {
	withModes(acp.Profile{Mode: "auto", Effort: "low"}).run(t, func(t *testing.T, f *agentFixture) {
		if got := f.chat(choosing("", "", nil)).Message().Content; got != "auto low off" {
			t.Errorf("got %s", got)
		}
		options, err := f.Options(t.Context())
		if err != nil || len(options) != 3 || options[1].Default != "low" || len(options[2].Values) != 3 {
			t.Errorf("listed %+v, %v", options, err)
		}
	})
}

func TestNoPromptRunsInAnotherModeThanWasMeant(t *testing.T) {
	setup := withModes(acp.Profile{})
	setup.Sim.Fault = agentFaultOnce("session/set_config_option", sim.AgentError)
	setup.run(t, func(t *testing.T, f *agentFixture) {
		_, err := f.Chat(t.Context(), choosing("", "", nil))
		wantChatError(t, err, messages.ChatAgentError, messages.NotSent)
		_, err = f.Chat(t.Context(), choosing("plna", "", nil))
		wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent, "auto, default, plan")
		_, err = f.Chat(t.Context(), choosing("", "", map[string]string{"colour": "red"}))
		wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent, "allow_all, effort, mode")
		f.expect(sim.AgentPrompted, "", 0)
	})
}

func TestServersClientNeedsAGrantToAskLess(t *testing.T) {
	granted := []string{"acp:claude:switch_mode"}
	for name, c := range map[string]struct {
		req     deskhand.ChatRequest
		policy  approval.Policy
		refusal string
	}{
		"plan and effort":       {req: choosing("plan", "low", nil)},
		"auto":                  {req: choosing("auto", "", nil), refusal: granted[0]},
		"auto as an option":     {req: choosing("", "", map[string]string{"mode": "auto"}), refusal: granted[0]},
		"another option":        {req: choosing("", "", map[string]string{"allow_all": "on"}), refusal: granted[0]},
		"auto with a grant":     {req: choosing("auto", "", nil), policy: approval.Policy{Allow: granted}},
		"auto past a deny rule": {choosing("auto", "", nil), approval.Policy{Allow: granted, Deny: []string{"acp:claude:execute"}}, "acp:claude:execute"},
	} {
		t.Run(name, func(t *testing.T) {
			setup := withModes(acp.Profile{})
			setup.Config.Policy, c.req.Run = c.policy, string(approval.Server)
			setup.run(t, func(t *testing.T, f *agentFixture) {
				if _, err := f.Chat(t.Context(), c.req); c.refusal != "" {
					wantChatError(t, err, messages.ChatInvalidRequest, messages.NotSent, c.refusal)
				} else if err != nil {
					t.Error(err)
				}
			})
		})
	}
}
