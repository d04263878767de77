package store

import (
	"context"
	"slices"
	"time"
)

// AccessRule is an operator's word on who may use the engine. Package access
// gives the kinds their meaning.
type AccessRule struct {
	Kind, Name string
	// Owner and Digest belong to a token, whose secret is never stored.
	Owner, Digest string
	// Reason belongs to a bar.
	Reason  string
	Created time.Time
}

// AccessRules keeps bars and named tokens, one for each kind and name.
type AccessRules interface {
	// AccessRules returns them all, oldest first.
	AccessRules(ctx context.Context) ([]AccessRule, error)
	// AddAccessRule changes nothing, and reports false, if the kind and name are taken.
	AddAccessRule(ctx context.Context, rule AccessRule) (added bool, err error)
	// RemoveAccessRule reports whether there was one.
	RemoveAccessRule(ctx context.Context, kind, name string) (found bool, err error)
}

// AccessRules implements Store.
func (m *Memory) AccessRules(context.Context) ([]AccessRule, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.access), nil
}

// AddAccessRule implements Store.
func (m *Memory) AddAccessRule(_ context.Context, rule AccessRule) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.findAccessRule(rule.Kind, rule.Name) >= 0 {
		return false, nil
	}
	m.access = append(m.access, rule)
	return true, nil
}

// RemoveAccessRule implements Store.
func (m *Memory) RemoveAccessRule(_ context.Context, kind, name string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := m.findAccessRule(kind, name)
	if i >= 0 {
		m.access = slices.Delete(m.access, i, i+1)
	}
	return i >= 0, nil
}

func (m *Memory) findAccessRule(kind, name string) int {
	return slices.IndexFunc(m.access, func(r AccessRule) bool { return r.Kind == kind && r.Name == name })
}

func (f failed) AccessRules(context.Context) ([]AccessRule, error)       { return nil, f.reason }
func (f failed) AddAccessRule(context.Context, AccessRule) (bool, error) { return false, f.reason }
func (f failed) RemoveAccessRule(context.Context, string, string) (bool, error) {
	return false, f.reason
}
