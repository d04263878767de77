package chat

import "testing"

func TestCacheDropsWhatWasUsedLeastRecently(t *testing.T) {
	c := newCache[int, string](10)
	c.put(0, "used", 4)
	c.put(1, "unused", 4)
	c.get(0)
	c.put(2, "new", 4)
	c.put(3, "too large", 11)
	for key, want := range []string{"used", "", "new", ""} {
		if got, _ := c.get(key); got != want {
			t.Errorf("%d holds %q, want %q", key, got, want)
		}
	}
	for key := range cacheEntries {
		c.put(4+key, "", 0)
	}
	if len(c.entries) != cacheEntries || c.bytes != 0 {
		t.Errorf("it holds %d entries and %d bytes", len(c.entries), c.bytes)
	}
}
