//go:build !linux && !darwin && !windows

package terminal

func openConsole() (console, error) { return nil, errNoTerminal }
