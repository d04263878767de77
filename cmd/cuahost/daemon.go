package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

const (
	// methodStop is all that the daemon's protocol adds to MCP.
	methodStop = "cuahost/stop"
	// maxConnections allows for two from each proxy.
	maxConnections = 1024
)

func runDaemon(opts options, std streams) error {
	createOptions, err := opts.permissions.createOptions()
	if err != nil {
		return err
	}
	socket, err := socketPath(opts)
	if err != nil {
		return err
	}
	d, err := openDriver(createOptions)
	if err != nil {
		return err
	}
	defer d.close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := listen(socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	fmt.Fprintf(std.err, "cuahost: daemon listening on %s in %s mode\n", socket, opts.permissions.mode)

	failed := make(chan error, 1)
	go func() { failed <- accept(listener, d, stop) }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// accept serves connections side by side, so that a stuck tool cannot keep
// `status` or `stop` from answering.
func accept(listener net.Listener, d driver, stop func()) error {
	var owners labelOwners
	slots := make(chan struct{}, maxConnections)
	for {
		slots <- struct{}{}
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer func() { <-slots }()
			if serveConnection(conn, d, &owners) {
				stop()
			}
		}()
	}
}

// serveConnection reports whether the client asked the daemon to stop.
func serveConnection(conn net.Conn, d driver, owners *labelOwners) (stop bool) {
	defer conn.Close()
	// A client that goes away harms nobody else.
	_ = serveLines(conn, conn, func(req request) ([]byte, error) {
		if req.Method == methodStop {
			stop = true
			return []byte("{}"), nil
		}
		if refusal := owners.refusal(req); refusal != nil {
			return refusal, nil
		}
		return answer(d, req)
	})
	return stop
}

// listen takes over the socket of a dead daemon, but never a live one or another kind of file.
func listen(socket string) (net.Listener, error) {
	if info, err := os.Lstat(socket); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists and is not a socket; choose another --socket", socket)
		}
		conn, err := net.DialTimeout("unix", socket, controlTimeout)
		if err == nil {
			_ = conn.Close()
			return nil, fmt.Errorf("a daemon is already running on %s; end it with `cuahost stop`", socket)
		}
		if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(socket) // a failure shows when binding
		}
	}
	if err := os.MkdirAll(filepath.Dir(socket), 0o700); err != nil {
		return nil, err
	}
	return listenPrivately(socket)
}

func socketPath(opts options) (string, error) {
	if opts.socket != "" {
		return opts.socket, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no default socket (pass --socket): %w", err)
	}
	return filepath.Join(cache, "cuahost", "daemon.sock"), nil
}
