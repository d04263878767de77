//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/deskhand-engine/deskhand/messages"
)

// A contender is this program in another process, which times one start on request.
type contender struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  io.Reader
	times    []time.Duration
}

func startContender(ctx context.Context, program string, level messages.Confinement, warm int) (c *contender, err error) {
	c = &contender{cmd: exec.CommandContext(ctx, program, "-contend", string(level), "-warm", fmt.Sprint(warm))}
	c.cmd.Stderr = os.Stderr
	if c.requests, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.answers, err = c.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return c, c.cmd.Start()
}

func (c *contender) timeStart() error {
	var took time.Duration
	_, err := fmt.Fprintln(c.requests)
	if err == nil {
		_, err = fmt.Fscanln(c.answers, &took)
	}
	c.times = append(c.times, took)
	return err
}

func (c *contender) stop() { _ = errors.Join(c.requests.Close(), c.cmd.Wait()) }

// contend answers each line of stdin with the time to a new desktop's first screenshot.
func contend(ctx context.Context, level messages.Confinement, warm int) error {
	engine, err := newEngine(level, warm)
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	for id, lines := 0, bufio.NewScanner(os.Stdin); lines.Scan(); id++ {
		session, took, err := firstScreenshot(ctx, engine, id)
		if err != nil {
			return err
		}
		if err := session.Close(); err != nil {
			return err
		}
		fmt.Println(int64(took))
	}
	return nil
}

// buildAt builds this program, in dir, against the engine of an earlier commit.
func buildAt(ctx context.Context, commit, dir string) (program string, err error) {
	const script = `git -C .. archive "$1" | tar -x -C "$2" && cp cmd/desktops/*.go "$2/bench/cmd/desktops" && go build -C "$2/bench" -o "$2/desktops" ./cmd/desktops`
	if output, err := exec.CommandContext(ctx, "sh", "-c", script, "sh", commit, dir).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build at %s, for which -against names another commit: %w: %s", commit, err, output)
	}
	return filepath.Join(dir, "desktops"), nil
}

// compareStarts has all kinds of start take turns, so that a busy machine slows each alike.
func compareStarts(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "deskhand-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	earlier, err := buildAt(ctx, *against, dir)
	if err != nil {
		return err
	}
	const self = "/proc/self/exe"
	rows := []struct {
		name, program string
		level         messages.Confinement
	}{
		{"Unconfined, at " + *against, earlier, messages.ConfineNone},
		{"Unconfined", self, messages.ConfineNone},
		{"Confined", self, messages.ConfineFiles},
	}
	var contenders []*contender // of each row, the cold one and then the warm one
	for _, row := range rows {
		for warm := range 2 {
			c, err := startContender(ctx, row.program, row.level, warm)
			if err != nil {
				return err
			}
			defer c.stop()
			contenders = append(contenders, c)
		}
	}
	for range *rounds {
		for _, c := range contenders {
			time.Sleep(*refill)
			if err := c.timeStart(); err != nil {
				return err
			}
		}
	}

	fmt.Println("| To the first screenshot | Cold | Warm | Against the first row (target: 1.25) | Warm against cold (target: 0.1) |\n|---|---|---|---|---|")
	ratio := func(a, b *contender) float64 { return float64(median(a.times)) / float64(median(b.times)) }
	for i, row := range rows {
		cold, warm := contenders[2*i], contenders[2*i+1]
		fmt.Printf("| %s | %v | %v | %.2f, %.2f | %.3f |\n",
			row.name, median(cold.times), median(warm.times), ratio(cold, contenders[0]), ratio(warm, contenders[1]), ratio(warm, cold))
	}
	fmt.Println()
	return nil
}
