package child

import (
	"os"
	"os/user"
	"runtime"
	"slices"
	"strings"
)

// DriverEnv returns base without anything that looks like a credential, and
// without the engine's own settings. The driver needs no secret, and the apps
// that it launches inherit what it has.
func DriverEnv(base []string) []string {
	return without(base, func(name, value string) bool { return hostOnly(name) || secret(name, value) })
}

// AgentEnv returns base without any secret but those that credentials name, where
// "*" stands for any text. HOME is always set, and Python defaults to UTF-8.
func AgentEnv(base, credentials []string) []string {
	env := without(base, func(name, value string) bool {
		return (hostOnly(name) || secret(name, value)) && !granted(credentials, name, value)
	})
	if Getenv(env, "HOME") == "" {
		env = Merge(env, []string{"HOME=" + home(env)})
	}
	if Getenv(env, "PYTHONUTF8") == "" {
		env = Merge(env, []string{"PYTHONUTF8=1"})
	}
	return env
}

// Merge returns base with each NAME=value of overrides applied in order. An
// empty value removes the variable.
func Merge(base, overrides []string) []string {
	env := append(make([]string, 0, len(base)+len(overrides)), base...)
	for _, entry := range overrides {
		name, value, _ := strings.Cut(entry, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return named(old, name) })
		if value != "" {
			env = append(env, entry)
		}
	}
	return env
}

// Getenv returns the value that a child with env would see for name.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if named(entry, name) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

func named(entry, name string) bool {
	have, _, _ := strings.Cut(entry, "=")
	return have == name || runtime.GOOS == "windows" && strings.EqualFold(have, name)
}

func without(base []string, drop func(upperName, value string) bool) []string {
	env := make([]string, 0, len(base))
	for _, entry := range base {
		if name, value, _ := strings.Cut(entry, "="); !drop(strings.ToUpper(name), value) {
			env = append(env, entry)
		}
	}
	return env
}

func home(env []string) string {
	if profile := Getenv(env, "USERPROFILE"); profile != "" {
		return profile
	}
	if me, err := user.Current(); err == nil && me.HomeDir != "" {
		return me.HomeDir
	}
	return os.TempDir()
}
