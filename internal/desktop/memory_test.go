package desktop

import (
	"errors"
	"testing"
	"testing/fstest"
)

func TestMemoryIsShortWhereAnyLimitIsNear(t *testing.T) {
	type files = map[string]string
	const plenty = "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n"
	for name, c := range map[string]struct {
		files files
		short bool
	}{
		"nothing is known": {},
		"the machine":      {files{"proc/meminfo": "MemAvailable:    900 kB\n"}, true},
		"no limit":         {files{"proc/meminfo": plenty, "proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}, false},
		"a group above": {files{
			"proc/meminfo": plenty, "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "3000000\n", "sys/fs/cgroup/a/memory.current": "2500000\n",
		}, true},
		"a cache that can go": {files{
			"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "3000000\n", "sys/fs/cgroup/memory.current": "2500000\n",
			"sys/fs/cgroup/memory.stat": "anon 1\ninactive_file 2000000\n",
		}, false},
		"version 1": {files{"proc/self/cgroup": "4:memory:/a\n0::/\n", "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "500000\n"}, true},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if err := checkMemory(root, 1<<20); errors.Is(err, ErrNoMemory) != c.short {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
