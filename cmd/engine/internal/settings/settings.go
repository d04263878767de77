// Package settings reads the command's settings. A flag wins over a DESKHAND_*
// variable, which wins over the YAML file, which wins over the default.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Source is where a value came from.
type Source string

// The sources, highest first.
const (
	FromFlag     Source = "flag"
	FromVariable Source = "variable"
	FromFile     Source = "file"
	FromDefault  Source = "default"
)

// Entry is a value in force. A setting whose sources add up has one for each.
type Entry struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source Source `json:"source"`
	// Where is the flag, the variable, or the file and line.
	Where string `json:"where,omitempty"`
}

// flagValue keeps what a flag was given, for Load to read.
type flagValue struct {
	items    []string
	fallback string
	kind     string
}

func (f *flagValue) Set(item string) error { f.items = append(f.items, item); return nil }
func (f *flagValue) Type() string          { return f.kind }
func (f *flagValue) String() string        { return cmp.Or(strings.Join(f.items, ","), f.fallback) }

// AddFlags gives flags one flag for each setting.
func AddFlags(flags *pflag.FlagSet) {
	for _, d := range Definitions() {
		if d.value.isSwitch {
			flags.VarPF(&flagValue{kind: "bool"}, d.Flag(), "", d.Help).NoOptDefVal = "true"
		} else {
			flags.Var(&flagValue{kind: "value", fallback: d.Default}, d.Flag(), d.Help)
		}
	}
}

// Load reads the settings from flags that AddFlags has set up, from getenv, and
// from the file that they name or else the user's own. An error names the place
// of the first value that cannot be read.
func Load(flags *pflag.FlagSet, getenv func(string) string) (*Settings, error) {
	s := &Settings{}
	table := s.table()

	// The first setting names the file that the rest may come from.
	named := outsideFile(table[0], flags, getenv)
	if err := s.apply(table[0], named); err != nil {
		return nil, err
	}
	if len(named) == 0 {
		s.File = existingUserFile()
		s.Report[0].Value = s.File
	}
	file, err := readFile(s.File, table)
	if err != nil {
		return nil, err
	}
	agentReport, err := s.readAgents(file)
	if err != nil {
		return nil, err
	}

	for _, d := range table[1:] {
		sources := outsideFile(d, flags, getenv)
		if g, ok := file.values[d.Key]; ok {
			sources = append(sources, g)
		}
		if d.Key == "state_dir" {
			d.Default = defaultStateDir(getenv)
		}
		if err := s.apply(d, sources); err != nil {
			return nil, err
		}
	}
	s.Report = append(s.Report, agentReport...)
	if err := s.readSecrets(file); err != nil {
		return nil, err
	}
	return s, nil
}

// IsSet reports whether anything but the default gave a setting its value.
func (s *Settings) IsSet(key string) bool {
	return slices.ContainsFunc(s.Report, func(e Entry) bool { return e.Key == key && e.Source != FromDefault })
}

// outsideFile returns what the flag and the variable say. An empty variable is unset.
func outsideFile(d Definition, flags *pflag.FlagSet, getenv func(string) string) (sources []given) {
	if flag := flags.Lookup(d.Flag()); flag != nil {
		if v, ok := flag.Value.(*flagValue); ok && len(v.items) > 0 {
			sources = append(sources, given{items: v.items, source: FromFlag, where: "--" + d.Flag()})
		}
	}
	if item := getenv(d.Variable()); item != "" {
		sources = append(sources, given{items: []string{item}, source: FromVariable, where: d.Variable()})
	}
	return sources
}

// apply sets d from its sources, which come highest first.
func (s *Settings) apply(d Definition, sources []given) error {
	if len(sources) == 0 {
		if d.Default == "" {
			s.Report = append(s.Report, Entry{Key: d.Key, Source: FromDefault})
			return nil
		}
		sources = []given{{items: []string{d.Default}, source: FromDefault}}
	}
	if !d.addsUp {
		sources = sources[:1]
	}
	for _, g := range sources {
		shown, err := d.value.set(g)
		if err != nil && d.lenient {
			s.Warnings = append(s.Warnings, fmt.Sprintf("%v; using %s", g.blame(d.Key, err), d.Default))
			return s.apply(d, nil)
		}
		if err != nil {
			return g.blame(d.Key, err)
		}
		s.Report = append(s.Report, Entry{Key: d.Key, Value: shown, Source: g.source, Where: g.where})
	}
	return nil
}

func (g given) blame(key string, err error) error {
	if g.source == FromFile {
		return fmt.Errorf("%s: %s: %w", g.where, key, err)
	}
	return fmt.Errorf("%s: %w", g.where, err)
}

// UserFile returns the file that is read when none is named, or "" if the user
// has no home. It is never in the current directory, which may be a stranger's.
func UserFile() string {
	dir, err := os.UserConfigDir()
	if err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, "deskhand", "config.yaml")
}

// existingUserFile lets any error but absence surface: the file may hold deny rules.
func existingUserFile() string {
	name := UserFile()
	if _, err := os.Lstat(name); errors.Is(err, os.ErrNotExist) {
		return ""
	}
	return name
}

// defaultStateDir returns "" if the user has no home.
func defaultStateDir(getenv func(string) string) string {
	base := getenv("XDG_STATE_HOME")
	switch {
	case filepath.IsAbs(base):
	case runtime.GOOS == "windows":
		base = getenv("LocalAppData")
	case runtime.GOOS == "darwin":
		base = filepath.Join(getenv("HOME"), "Library", "Application Support")
	default:
		base = filepath.Join(getenv("HOME"), ".local", "state")
	}
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "deskhand")
}
