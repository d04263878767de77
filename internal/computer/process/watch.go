package process

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/computer/apps"
	"github.com/deskhand-engine/deskhand/internal/computer/settle"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// watchScript runs a program, and when that has ended writes to descriptor 3 the end of its
// errors and a line with its status. tail keeps reading, so the program never waits for a reader.
const watchScript = `[ -z "$1" ] || export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS $1"; shift
{ "$@" 2>&1 >/dev/null 3>&-; printf '\n%s' $?; } | exec tail -c 500 >&3`

// A Watch is one start of an app, with all that it needs to be read. It tells how the app ended.
type Watch struct {
	machine      *Machine
	argv         []string
	session      int
	output, sink *os.File
}

// Watch prepares the start of a command, whose first word is a path.
func (mc *Machine) Watch(argv []string) (*Watch, error) {
	output, sink, err := os.Pipe()
	return &Watch{machine: mc, argv: argv, output: output, sink: sink}, err
}

// Close leaves the app running.
func (w *Watch) Close() { _, _ = w.output.Close(), w.sink.Close() }

// Start is Machine.Start. On a private desktop it first gives a new app its settings.
func (w *Watch) Start(ctx context.Context) (err error) {
	mc := w.machine
	at := apps.Place{Display: child.Getenv(mc.Env, "DISPLAY"), Java: mc.find("java")}
	if mc.Desktop != nil {
		at.Home = mc.Desktop.Home()
	}
	needs := apps.LaunchOf(w.argv, at)
	for name, content := range needs.Settings {
		if at.Home == "" {
			break
		}
		if file, err := mc.Desktop.Open(name); errors.Is(err, fs.ErrNotExist) {
			_ = mc.Desktop.Write(name, strings.NewReader(content)) // The app runs without them too.
		} else if err == nil {
			_ = file.Close()
		}
	}
	argv := slices.Concat([]string{"/usr/bin/env"}, needs.Env, []string{"/bin/sh", "-c", watchScript, "sh", needs.JavaOptions}, needs.Wrapper, w.argv[:1], needs.Flags, w.argv[1:])
	w.session, err = mc.Start(ctx, argv, []*os.File{w.sink})
	_ = w.sink.Close()
	return err
}

// Running returns the processes of the app and of all that it has started, the script's last.
func (w *Watch) Running() (pids []int) {
	var script []int
	for pid, s := range w.machine.all {
		switch {
		case s.session != w.session:
		case pid == w.session || s.parent == w.session:
			script = append(script, pid)
		default:
			pids = append(pids, pid)
		}
	}
	return append(pids, script...)
}

// Exit returns the status of an app that has ended, and the last that it said of errors.
func (w *Watch) Exit() (status int, said string) {
	const longest = 1000
	_ = w.output.SetReadDeadline(time.Now().Add(settle.Answer))
	output, _ := io.ReadAll(io.LimitReader(w.output, longest))
	said = strings.ToValidUTF8(string(output), "")
	last := strings.LastIndexByte(said, '\n')
	status, _ = strconv.Atoi(said[last+1:])
	return status, strings.TrimSpace(said[:last+1])
}
