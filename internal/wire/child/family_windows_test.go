package child

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestATiedProcessEndsWithAKilledEngine(t *testing.T) {
	const engineVariable = "CHILD_TEST_TIES"
	if os.Getenv(engineVariable) != "" {
		browser := exec.CommandContext(t.Context(), os.Args[0])
		browser.Env, browser.Stdout = append(os.Environ(), roleVariable+"=deaf"), os.Stdout
		if err := browser.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := Tie(browser.Process); err != nil {
			t.Fatal(err)
		}
		fmt.Println("ready")
		time.Sleep(time.Hour)
	}
	engine := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	engine.Env = append(os.Environ(), engineVariable+"=1")
	pipe, _ := engine.StdoutPipe()
	if err := engine.Start(); err != nil {
		t.Fatal(err)
	}
	defer engine.Wait()
	output := bufio.NewReader(pipe)
	for range 2 {
		if line, err := output.ReadString('\n'); line != "ready\n" {
			t.Errorf("got %q, %v", line, err)
		}
	}
	engine.Process.Kill()
	if _, err := io.Copy(io.Discard, output); err != nil { // It ends only once both have.
		t.Error(err)
	}
}
