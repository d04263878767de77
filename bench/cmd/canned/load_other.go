//go:build !unix

package main

import "os"

func load(path string) ([]byte, error) { return os.ReadFile(path) }
