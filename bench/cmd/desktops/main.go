//go:build linux

// Command desktops measures private desktops on the real driver: the time from
// a request to the first screenshot, cold and warm, and memory and idle CPU.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/driverio"
	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
	"github.com/deskhand-engine/deskhand/messages"
)

var (
	most    = flag.Int("most", 100, "measure at 1, 10, 100 and so on, up to this many desktops")
	rounds  = flag.Int("rounds", 11, "how many starts of each kind to compare")
	against = flag.String("against", "85e8e1d", "the commit whose unconfined starts are the yardstick")
	idle    = flag.Duration("idle", 10*time.Second, "how long to watch the idle desktops")
	refill  = flag.Duration("refill", 1500*time.Millisecond, "how long to leave a warm pool to refill")

	contendAt = flag.String("contend", "", "for this program's own use: time starts at this level of confinement")
	poolSize  = flag.Int("warm", 0, "with -contend, the size of the warm pool")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *contendAt != "" {
		return contend(ctx, messages.Confinement(*contendAt), *poolSize)
	}
	return errors.Join(compareStarts(ctx), scale(ctx))
}

func newEngine(level messages.Confinement, warm int) (*deskhand.Engine, error) {
	return deskhand.New(deskhand.Config{
		Desktop: deskhand.DesktopOptions{Home: messages.FreshHome, Confine: level}, WarmDesktops: warm,
		Driver: driverio.Config{
			Command: []string{cuaruntime.ExecutablePath(os.Getenv("DESKHAND_TOOLS"), cuaruntime.ExecutableVersion)},
			Env:     []string{"CUA_DRIVER_RS_UPDATE_CHECK=false"},
		},
	})
}

// firstScreenshot opens a session, and times it up to its first picture.
func firstScreenshot(ctx context.Context, engine *deskhand.Engine, id int) (*deskhand.Session, time.Duration, error) {
	began := time.Now()
	session, err := engine.Session(strconv.Itoa(id))
	if err != nil {
		return nil, 0, err
	}
	res, err := session.Do(ctx, deskhand.Action{Kind: messages.Capture, App: "screen", Mode: messages.ModeVision})
	if err == nil && res.Image == nil {
		err = errors.New("the capture has no image")
	}
	return session, time.Since(began), err
}

func scale(ctx context.Context) error {
	engine, err := newEngine(messages.ConfineFiles, 0)
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	fmt.Println("| Confined desktops | Cold start, median | Memory each (target: 45 MiB) | Idle CPU each |\n|---|---|---|---|")
	open := 0
	for count := 1; count <= *most; count *= 10 {
		var times []time.Duration
		for ; open < count; open++ {
			_, took, err := firstScreenshot(ctx, engine, open)
			if err != nil {
				return err
			}
			times = append(times, took)
		}
		time.Sleep(time.Second)
		_, before := usage()
		time.Sleep(*idle)
		memory, after := usage()
		fmt.Printf("| %d | %v | %.1f MiB | %.3f%% of a core |\n",
			count, median(times), float64(memory)/float64(count<<20), 100*float64(after-before)/float64(*idle)/float64(count))
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond)
}

// usage sums the proportional memory of this process's descendants, and the CPU
// time of those and of this process, which watches them.
func usage() (memory int, cpu time.Duration) {
	self := strconv.Itoa(os.Getpid())
	for queue := []string{self}; len(queue) > 0; queue = queue[1:] {
		process := "/proc/" + queue[0]
		threads, _ := filepath.Glob(process + "/task/*")
		for _, thread := range threads {
			children, _ := os.ReadFile(thread + "/children")
			queue = append(queue, strings.Fields(string(children))...)
		}
		cpu += cpuTime(queue[0])
		if queue[0] != self {
			memory += numberAfter(process+"/smaps_rollup", "\nPss:") << 10
		}
	}
	return memory, cpu
}

// cpuTime reads a process's CPU clock, whose id is made as clock_getcpuclockid
// makes it. A sum over /proc's threads would drop those that have ended.
func cpuTime(id string) time.Duration {
	pid, _ := strconv.Atoi(id)
	var spent unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &spent) // A process that has just ended counts as 0.
	return time.Duration(spent.Nano())
}

func numberAfter(file, label string) (n int) {
	text, _ := os.ReadFile(file)
	_, rest, _ := bytes.Cut(text, []byte(label))
	_, _ = fmt.Sscan(string(rest), &n) // A process that has just ended counts as 0.
	return n
}
