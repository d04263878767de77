package chromium

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/fetch"
)

// mostChallenges bounds the requests of a tab that wait for a sign-in. A later one stays unanswered.
const mostChallenges = 256

// A challenge is a request of a page, a frame or a script that waits for an HTTP sign-in.
type challenge struct {
	session *session
	request fetch.RequestID
	realm
}

// A realm is what one sign-in opens.
type realm struct {
	origin, name string
	isProxy      bool
}

func (s *session) demandSignIn(e *event) {
	t := s.tab
	if len(t.challenges) < mostChallenges {
		t.challenges = append(t.challenges, challenge{s, fetch.RequestID(e.RequestID), realm{e.Challenge.Origin, e.Challenge.Realm, e.Challenge.Source == "Proxy"}})
	}
	if t.dialog == nil {
		t.dialog = t.signIn()
	}
}

// signIn returns a dialog for the oldest challenge, or nil if there is none.
func (t *Tab) signIn() *dialog {
	if len(t.challenges) == 0 {
		return nil
	}
	t.dialogs++
	asks := t.challenges[0].realm
	return &dialog{
		site:    map[bool]string{true: "a proxy", false: asks.origin}[asks.isProxy],
		message: clip(strings.TrimSpace("Sign in to " + asks.origin + " " + asks.name)), accept: "Sign in", cancel: "Cancel",
		entries: []entry{{role: roleEntry, label: "Username"}, {role: rolePassword, label: "Password"}},
		answer: func(ctx context.Context, in *Input, accepted bool, texts []string) error {
			response := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
			if accepted {
				response = &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseProvideCredentials, Username: texts[0], Password: texts[1]}
			}
			return in.write(ctx, t.top.direct(), func() error { return in.answerChallenges(ctx, asks, response) })
		},
	}
}

// answerChallenges gives one answer to all the requests of a realm, as the browser's own prompt does.
func (in *Input) answerChallenges(ctx context.Context, of realm, response *fetch.AuthChallengeResponse) error {
	t := in.tab
	var answered []challenge
	t.top.update(func() {
		answered = slices.DeleteFunc(slices.Clone(t.challenges), func(c challenge) bool { return c.realm != of })
		t.challenges = slices.DeleteFunc(t.challenges, func(c challenge) bool { return c.realm == of })
		if waited := t.navigation; waited != nil { // The server was not what it waited for.
			waited.began = time.Now()
		}
	})
	for _, c := range answered {
		_, err := send(ctx, in, c.session.direct(), fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: c.request, AuthChallengeResponse: response})
		if errors.Is(err, errRejected) { // The page has given that request up.
			in.InDoubt = false
		} else if err != nil {
			return err
		}
	}
	return nil
}
