package desktop

import (
	"testing"
	"testing/fstest"

	m "github.com/deskhand-engine/deskhand/messages"
)

func TestASessionCanOnlyTightenItsEngine(t *testing.T) {
	type options = m.DesktopOptions
	hosts := func(hosts ...string) options {
		return options{Confine: m.ConfineNetwork, Hosts: append([]string{}, hosts...)}
	}
	files, closed := options{Confine: m.ConfineFiles}, options{Confine: m.ConfineNetwork}
	for name, c := range map[string]struct {
		session, engine, want options
		inVain                bool
	}{
		"no level":             {options{}, files, files, false},
		"a lower level":        {options{Confine: m.ConfineNone}, files, files, false},
		"a list":               {options{Hosts: []string{"a.test"}}, files, hosts("a.test"), false},
		"the engine's list":    {files, options{Hosts: []string{"a.test"}}, hosts("a.test"), false},
		"a narrower list":      {hosts("x.a.test"), hosts("*.a.test:443", "b.test"), hosts("x.a.test:443"), false},
		"a wider pattern":      {hosts("*.test"), hosts("a.test"), hosts("a.test"), false},
		"another host":         {hosts("a.test", "b.test"), hosts("a.test"), hosts("a.test"), true},
		"a list, with no way":  {hosts("a.test"), closed, hosts(), true},
		"no way, under a list": {closed, hosts("a.test"), hosts(), false},
		"lower limits":         {options{Memory: 1, Disk: 5}, options{Memory: 2, Processes: 3}, options{Memory: 1, Processes: 3, Disk: 5}, false},
		"a higher limit":       {options{Processes: 4}, options{Processes: 3}, options{Processes: 3}, true},
	} {
		if got, err := Inherit(c.session, c.engine), CheckWithin(c.session, c.engine); !got.Equal(c.want) || (err != nil) != c.inVain {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, err, c.want)
		}
	}
}

func TestWhereADesktopsControlGroupGoes(t *testing.T) {
	const above, own = "sys/fs/cgroup/app.slice", "sys/fs/cgroup/app.slice/engine"
	for want, files := range map[string]map[string]string{
		"sys/fs/cgroup/memory/box": {"proc/self/cgroup": "8:pids:/\n4:memory:/box\n0::/\n"},
		"sys/fs/cgroup":            {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cgroup.subtree_control": "cpu memory pids\n"},
		above:                      {"proc/self/cgroup": "0::/app.slice/engine\n", above + "/cgroup.subtree_control": "memory\n", own + "/memory.max": "max\n"},
		"":                         {"proc/self/cgroup": "0::/app.slice/engine\n", above + "/cgroup.subtree_control": "memory\n", own + "/memory.max": "1000\n"},
	} {
		root := fstest.MapFS{}
		for name, content := range files {
			root[name] = &fstest.MapFile{Data: []byte(content)}
		}
		if got, found := parentForDesktops(root, "memory"); found != (want != "") || found && got.dir != want {
			t.Errorf("got %v, %t; want %q", got, found, want)
		}
	}
}
