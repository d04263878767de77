package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
)

// A simulated desktop must outlive its node, or its log would be lost just when
// it matters. So a node's drivers run in the soak's process, on real pipes. Each
// is tied to its node by one connection, whose end kills it. Like a real child, it
// dies when its node is killed, and carries on when its node is frozen.

// Launch is a node's request for a driver.
type Launch struct {
	Node      int // its process's id
	Args, Env []string
}

// RunDriver runs a driver until it ends or ctx does, and returns its exit status.
type RunDriver func(ctx context.Context, launch Launch, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int

// ServeDriver runs the driver that a node asks for on conn, and closes that.
func ServeDriver(conn *net.UnixConn, run RunDriver) {
	defer conn.Close()
	streams, err := receiveFiles(conn, 3)
	if err != nil {
		return
	}
	defer closeFiles(streams...)
	var launch Launch
	if json.NewDecoder(conn).Decode(&launch) != nil {
		return
	}
	ctx, kill := context.WithCancel(context.Background())
	go func() {
		defer kill()
		_, _ = io.Copy(io.Discard, conn)
	}()
	_ = json.NewEncoder(conn).Encode(run(ctx, launch, streams[0], streams[1], streams[2])) // The node may be dead.
}

// RemoteDriver returns a node's driverio.Config.InProcess, whose drivers ServeDriver runs behind socket.
func RemoteDriver(socket string) func(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
	return func(ctx context.Context, args, env []string, stdin io.ReadCloser, stdout, stderr io.WriteCloser) int {
		closeStreams := func() { _, _, _ = stdin.Close(), stdout.Close(), stderr.Close() }
		defer closeStreams()
		conn, near, err := launchDriver(socket, Launch{os.Getpid(), args, env})
		if err != nil {
			fmt.Fprintln(stderr, err)
			return 1
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() {
			_ = conn.CloseWrite()
			closeStreams()
		})()
		var input, output sync.WaitGroup
		input.Go(func() { pump(near[0], stdin) })
		output.Go(func() { pump(stdout, near[1]) })
		output.Go(func() { pump(stderr, near[2]) })
		status := 1
		_ = json.NewDecoder(conn).Decode(&status)
		_ = stdin.Close()
		input.Wait()
		output.Wait()
		return status
	}
}

// launchDriver returns this process's ends of the driver's stdin, stdout and stderr.
func launchDriver(socket string, launch Launch) (_ *net.UnixConn, near [3]*os.File, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, near, err
	}
	var far [3]*os.File
	var failures [3]error
	far[0], near[0], failures[0] = os.Pipe()
	near[1], far[1], failures[1] = os.Pipe()
	near[2], far[2], failures[2] = os.Pipe()
	defer closeFiles(far[:]...)
	if err = errors.Join(failures[:]...); err == nil {
		err = errors.Join(sendFiles(conn, far[:]), json.NewEncoder(conn).Encode(launch))
	}
	if err != nil {
		closeFiles(near[:]...)
		return nil, near, errors.Join(err, conn.Close())
	}
	return conn, near, nil
}

// pump passes on the end of either side.
func pump(to io.WriteCloser, from io.ReadCloser) {
	_, _ = io.Copy(to, from)
	_, _ = to.Close(), from.Close()
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
