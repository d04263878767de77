package chat

import (
	"container/list"
	"sync"
	"time"
)

const (
	cacheLifetime = 24 * time.Hour
	cacheEntries  = 10_000
)

// cache holds texts that the store may not. Beyond its bounds, it drops what has
// gone unused for longest.
type cache[K comparable, V any] struct {
	maxBytes int

	mu      sync.Mutex
	entries map[K]*list.Element
	byUse   list.List // of *cached, the least recent first
	bytes   int
}

type cached[K comparable, V any] struct {
	key   K
	value V
	size  int
	used  time.Time
}

func newCache[K comparable, V any](maxBytes int) *cache[K, V] {
	return &cache[K, V]{maxBytes: maxBytes, entries: map[K]*list.Element{}}
}

func (c *cache[K, V]) put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if size > c.maxBytes || c.entries[key] != nil {
		return
	}
	c.entries[key] = c.byUse.PushBack(&cached[K, V]{key, value, size, time.Now()})
	c.bytes += size
	c.trim()
}

func (c *cache[K, V]) get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim()
	element := c.entries[key]
	if element == nil {
		return value, false
	}
	c.byUse.MoveToBack(element)
	entry := element.Value.(*cached[K, V])
	entry.used = time.Now()
	return entry.value, true
}

func (c *cache[K, V]) trim() {
	for oldest := c.byUse.Front(); oldest != nil; oldest = c.byUse.Front() {
		entry := oldest.Value.(*cached[K, V])
		if c.bytes <= c.maxBytes && len(c.entries) <= cacheEntries && time.Since(entry.used) < cacheLifetime {
			return
		}
		c.byUse.Remove(oldest)
		delete(c.entries, entry.key)
		c.bytes -= entry.size
	}
}
