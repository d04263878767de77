package actors

import (
	"container/list"
	"sync"

	"github.com/deskhand-engine/deskhand/messages"
)

// screenshots keeps each session's last image for approvers, within one budget
// for the whole engine. The oldest goes first. It is a cache: nothing that a
// session decides depends on it.
type screenshots struct {
	budget int // bytes; negative keeps nothing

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

// keep replaces a session's image. nil forgets it.
func (c *screenshots) keep(scope string, image *messages.Image) {
	if c.budget < 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byScope[scope]; old != nil {
		c.evict(old)
	}
	shot := &screenshot{scope, image}
	if image == nil || shot.size() > c.budget {
		return
	}
	if c.byScope == nil {
		c.byScope = map[string]*list.Element{}
	}
	c.byScope[scope] = c.order.PushBack(shot)
	for c.used += shot.size(); c.used > c.budget; {
		c.evict(c.order.Front())
	}
}

func (c *screenshots) kept(scope string) *messages.Image {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.byScope[scope]; held != nil {
		return held.Value.(*screenshot).image
	}
	return nil
}

func (c *screenshots) evict(held *list.Element) {
	shot := c.order.Remove(held).(*screenshot)
	delete(c.byScope, shot.scope)
	c.used -= shot.size()
}
