//go:build !linux

package main

import "net"

func listenPrivately(string) (net.Listener, error) { return nil, checkPlatform() }
