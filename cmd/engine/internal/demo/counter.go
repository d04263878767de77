package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deskhand-engine/deskhand/internal/desktop"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/messages"
)

const counterTitle = "Click counter"

var xevPixel = regexp.MustCompile(`, \((\d+),(\d+)\), root:`)

// counter is xev on a private desktop. A form closes at its first click, but
// this app would report a second one too.
type counter struct {
	desktop *desktop.Desktop
	host    *child.Host

	mu     sync.Mutex
	clicks []messages.Point
}

// CheckCounter reports what this machine lacks for RunFleet.
func CheckCounter() error {
	if err := desktop.Check(); err != nil {
		return err
	}
	if _, err := exec.LookPath("xev"); err != nil {
		return errors.New("xev is not on PATH; on Debian: sudo apt-get install x11-utils")
	}
	return nil
}

func openCounter(ctx context.Context) (*counter, error) {
	private, err := desktop.Start(ctx)
	if err != nil {
		return nil, err
	}
	c := &counter{desktop: private, host: child.NewHost()}
	process, err := c.host.Start(child.Spec{
		Argv: []string{"xev", "-name", counterTitle, "-geometry", "400x200", "-event", "button"},
		Env:  private.Environ(child.DriverEnv(os.Environ())),
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start xev: %w", err), c.close())
	}
	go c.listen(bufio.NewScanner(process.Stdout))
	return c, nil
}

// listen finds a press's pixel on the line after its name.
func (c *counter) listen(lines *bufio.Scanner) {
	for pressed := false; lines.Scan(); pressed = strings.HasPrefix(lines.Text(), "ButtonPress") {
		if found := xevPixel.FindStringSubmatch(lines.Text()); pressed && found != nil {
			x, _ := strconv.Atoi(found[1])
			y, _ := strconv.Atoi(found[2])
			c.mu.Lock()
			c.clicks = append(c.clicks, messages.Point{X: x, Y: y})
			c.mu.Unlock()
		}
	}
}

// until returns the clicks so far, once one at last is among them.
func (c *counter) until(ctx context.Context, last messages.Point) ([]messages.Point, error) {
	for deadline := time.Now().Add(patience); ctx.Err() == nil; time.Sleep(pollInterval) {
		c.mu.Lock()
		clicks := slices.Clone(c.clicks)
		c.mu.Unlock()
		if slices.Contains(clicks, last) {
			return clicks, nil
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("xev got no click at %v, only %v", last, clicks)
		}
	}
	return nil, ctx.Err()
}

func (c *counter) close() error {
	c.host.Close()
	return c.desktop.Close()
}
