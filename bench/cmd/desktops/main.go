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
	most   = flag.Int("most", 100, "measure at 1, 10, 100 and so on, up to this many desktops")
	rounds = flag.Int("rounds", 7, "how many cold and warm starts to compare")
	idle   = flag.Duration("idle", 10*time.Second, "how long to watch the idle desktops")
	refill = flag.Duration("refill", 3*time.Second, "how long to leave the warm pool to refill")
)

func main() {
	flag.Parse()
	ctx := context.Background()
	if err := errors.Join(compareStarts(ctx), scale(ctx)); err != nil {
		log.Fatal(err)
	}
}

func newEngine(warm int) (*deskhand.Engine, error) {
	return deskhand.New(deskhand.Config{
		Desktop: deskhand.DesktopOptions{Home: messages.FreshHome}, WarmDesktops: warm,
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

// compareStarts takes turns between an engine without a pool and one with.
func compareStarts(ctx context.Context) error {
	var engines [2]*deskhand.Engine
	for warm := range engines {
		engine, err := newEngine(warm)
		if err != nil {
			return err
		}
		defer func() { _ = engine.Close() }()
		engines[warm] = engine
	}
	var times [2][]time.Duration
	for round := range *rounds {
		time.Sleep(*refill)
		for warm, engine := range engines {
			session, took, err := firstScreenshot(ctx, engine, round)
			if err != nil {
				return err
			}
			times[warm] = append(times[warm], took)
			if err := session.Close(); err != nil {
				return err
			}
		}
	}
	cold, warm := median(times[0]), median(times[1])
	fmt.Printf("To the first screenshot: cold %v, warm %v, a ratio of %.3f (target: 0.1)\n\n", cold, warm, float64(warm)/float64(cold))
	return nil
}

func scale(ctx context.Context) error {
	engine, err := newEngine(0)
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	fmt.Println("| Desktops | Cold start, median | Memory each (target: 45 MiB) | Idle CPU each |\n|---|---|---|---|")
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
