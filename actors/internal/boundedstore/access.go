package boundedstore

import (
	"context"

	"github.com/deskhand-engine/deskhand/internal/store"
)

func (s *bounded) AccessRules(ctx context.Context) ([]store.AccessRule, error) {
	return run(ctx, s, func() ([]store.AccessRule, error) { return s.inner.AccessRules(ctx) }, nil)
}

func (s *bounded) AddAccessRule(ctx context.Context, rule store.AccessRule) (bool, error) {
	return run(ctx, s, func() (bool, error) { return s.inner.AddAccessRule(ctx, rule) }, nil)
}

func (s *bounded) RemoveAccessRule(ctx context.Context, kind, name string) (bool, error) {
	return run(ctx, s, func() (bool, error) { return s.inner.RemoveAccessRule(ctx, kind, name) }, nil)
}
