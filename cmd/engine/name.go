package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// programName is "deskhand" if this program came in the wheel or the npm package.
func programName() string {
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "deskhand" {
		return "deskhand"
	}
	return "engine"
}

var commandLine = regexp.MustCompile("(?m)(^ +|[\"'`]|[|:] )engine ([a-z-])")

// asInstalled makes the command lines in text ones that the user can run.
func asInstalled(text string) string {
	return commandLine.ReplaceAllString(text, "${1}"+programName()+" $2")
}

func nameHelp(cmd *cobra.Command) {
	cmd.Long, cmd.Example = asInstalled(cmd.Long), asInstalled(cmd.Example)
	for _, sub := range cmd.Commands() {
		nameHelp(sub)
	}
}
