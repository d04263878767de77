// Package screenshots keeps each session's last image for approvers.
package screenshots

import (
	"container/list"
	"sync"

	"github.com/deskhand-engine/deskhand/messages"
)

// Cache holds the images within one budget for the whole engine. The oldest
// goes first. Nothing that a session decides depends on it.
type Cache struct {
	Budget int // bytes; negative keeps nothing

	mu      sync.Mutex
	used    int
	order   list.List // of *screenshot, oldest first
	byScope map[string]*list.Element
}

type screenshot struct {
	scope string
	image *messages.Image
}

// An image may be a slice of its frame, and then keeps up to a seventh more alive.
func (s *screenshot) size() int { return len(s.image.Base64) + len(s.image.Base64)/7 }

// Keep replaces a session's image. nil forgets it.
func (c *Cache) Keep(scope string, image *messages.Image) {
	if c.Budget < 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byScope[scope]; old != nil {
		c.evict(old)
	}
	shot := &screenshot{scope, image}
	if image == nil || shot.size() > c.Budget {
		return
	}
	if c.byScope == nil {
		c.byScope = map[string]*list.Element{}
	}
	c.byScope[scope] = c.order.PushBack(shot)
	c.used += shot.size()
	for c.used > c.Budget {
		c.evict(c.order.Front())
	}
}

// Kept returns a session's image, or nil.
func (c *Cache) Kept(scope string) *messages.Image {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.byScope[scope]; held != nil {
		return held.Value.(*screenshot).image
	}
	return nil
}

func (c *Cache) evict(held *list.Element) {
	shot := c.order.Remove(held).(*screenshot)
	delete(c.byScope, shot.scope)
	c.used -= shot.size()
}
