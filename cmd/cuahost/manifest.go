package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/deskhand-engine/deskhand/internal/cuaruntime"
)

type manifest struct {
	SchemaVersion string `json:"schema_version"`
	BinaryVersion string `json:"binary_version"`
	BinaryPath    string `json:"binary_path"`
	MCPInvocation struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	} `json:"mcp_invocation"`
	Subcommands []subcommand `json:"subcommands"`
}

type subcommand struct {
	Name string     `json:"name"`
	Args []argument `json:"args"`
}

type argument struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func printManifest(_ options, std streams) error {
	version, err := runtimeVersion()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	m := manifest{SchemaVersion: "1", BinaryVersion: version, BinaryPath: self}
	m.MCPInvocation.Command, m.MCPInvocation.Args = self, []string{"mcp"}
	for _, cmd := range commands() {
		sub := subcommand{Name: cmd.name, Args: []argument{}}
		cmd.flagSet(new(options)).VisitAll(func(flag *pflag.Flag) {
			arg := argument{Name: "--" + flag.Name, Type: "string"}
			if flag.Value.Type() == "bool" {
				arg.Type = "flag"
			}
			sub.Args = append(sub.Args, arg)
		})
		m.Subcommands = append(m.Subcommands, sub)
	}
	return printJSON(std.out, m)
}

func printVersion(std streams) error {
	version, err := runtimeVersion()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(std.out, "cua-driver %s (cuahost)\n", version)
	return err
}

// runtimeVersion loads the library, which proves that it can run here. Only a
// running instance tells its version, and starting one takes up to 300 ms, so
// a library that we installed is known by its folder instead.
func runtimeVersion() (string, error) {
	path, err := loadRuntime()
	if err != nil {
		return "", err
	}
	if version, ok := cuaruntime.VersionAt(path); ok {
		return version, nil
	}
	driver, err := newInstance(nil)
	if err != nil {
		return "", err
	}
	defer driver.close()
	return driver.version()
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
