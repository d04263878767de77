package approval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrInvalidPolicy is matched by the errors of Policy.Validate.
var ErrInvalidPolicy = errors.New("invalid approval policy")

// Run is a kind of run that may have nobody to ask.
type Run string

// The kinds of run. The zero Run is an ordinary one.
const (
	Cron        Run = "cron"
	Server      Run = "server"
	SingleQuery Run = "single_query"
)

// Policy holds the standing rules. The zero Policy allows nothing unasked.
type Policy struct {
	// Allow grants keys. In a pattern, * stands for any text, as in "cua:*".
	// Here and in Deny, KEY@SITE or KEY@APP narrows a rule to a Place.
	Allow []string
	// Deny refuses keys or patterns, whatever is granted or bypassed. It goes by
	// effect: a rule on clicks stops a double click too.
	Deny []string
	// Bypass allows all that Deny does not name, and runs the driver
	// unrestricted. Hard blocks still hold.
	Bypass bool
	// Unattended lists the kinds of run that are allowed when nobody can be
	// asked. Default: none.
	Unattended []Run
	// Queue keeps a request pending, to be answered by its id, even when there
	// is no Approver. Default: such a request is refused at once.
	Queue bool
	// Timeout bounds the wait for an answer. Default: 5 minutes.
	Timeout time.Duration
}

// Denies reports whether a Deny rule names key everywhere.
func (p *Policy) Denies(key string) bool { return p.DeniesAt(key, Place{}) }

// Allows reports whether key needs no further approval, wherever no narrowed rule applies.
func (p *Policy) Allows(key string) bool { return p.AllowsAt(key, Place{}) }

// Validate rejects a malformed rule, and a Deny rule that can match no key,
// since that would deny nothing, unnoticed.
func (p *Policy) Validate() error {
	for _, pattern := range slices.Concat(p.Allow, p.Deny) {
		if err := cmp.Or(checkPattern(pattern), checkPlace(pattern)); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalidPolicy, err)
		}
	}
	for _, pattern := range p.Deny {
		if err := checkReach(pattern); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalidPolicy, err)
		}
	}
	for _, run := range p.Unattended {
		if run != Cron && run != Server && run != SingleQuery {
			return fmt.Errorf("%w: unknown kind of run %q; use cron, server or single_query", ErrInvalidPolicy, run)
		}
	}
	if p.Timeout < 0 {
		return fmt.Errorf("%w: the timeout is negative", ErrInvalidPolicy)
	}
	return nil
}
