// Command apicheck fails if a module's exported API has changed in a way that
// could break a program written against a release.
//
//	apicheck MODULE-DIR BASELINE...       compare the module with each release
//	apicheck -write MODULE-DIR BASELINE   record the module as a release
//
// The comparison is that of golang.org/x/exp/apidiff. We call it as a library
// because its command either skips internal packages or freezes all of them,
// and a program can use just those internal types that show through the API.
//
// A baseline holds a release's types, so the check needs no git history. To
// record one, unpack the release with git archive and name that folder. Types
// are matched by import path, so after moving an internal package that shows
// through, make the same move in the unpacked release and record it again.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
)

func main() {
	write := flag.Bool("write", false, "record the module as a baseline")
	flag.Parse()
	if err := run(*write, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func run(write bool, args []string) error {
	if len(args) < 2 {
		return errors.New("name the module's folder, and then a baseline")
	}
	current, err := loadModule(args[0])
	if err != nil {
		return err
	}
	if write {
		return writeBaseline(args[1], current)
	}
	for _, baseline := range args[1:] {
		released, err := readBaseline(baseline)
		if err != nil {
			return fmt.Errorf("read %s: %w", baseline, err)
		}
		if breaks := incompatible(released, current); len(breaks) > 0 {
			return fmt.Errorf("these changes break programs written against %s; add to the API instead:\n%s", baseline, strings.Join(breaks, "\n"))
		}
		fmt.Println("The API is compatible with", baseline)
	}
	return nil
}
