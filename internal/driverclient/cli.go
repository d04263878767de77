package driverclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/tempdir"
	"github.com/deskhand-engine/deskhand/internal/wire/child"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

const (
	cliTimeout = 5 * time.Minute // for a caller that set no deadline
	maxBraces  = 256             // false starts tried in a command's output

	outFileArg   = "screenshot_out_file"
	outFileField = "screenshot_file_path"
	inlineField  = "screenshot_png_b64"
	notRunning   = "daemon is not running"
)

// CallCLI makes one attempt at a call through the driver's command line, on the
// private daemon if there is one. It is meant for reads: its arguments show in
// the process list, and an error does not say whether the call was carried out.
// A session label is left out, since it belongs to the connection that made it.
//
// A tool that failed is a Reply with IsError set. An error that matches
// ErrNoDaemon will come again; any other is worth another attempt.
func (d *Driver) CallCLI(ctx context.Context, tool string, args []byte) (Reply, error) {
	object, err := arguments(args)
	if err != nil {
		return Reply{}, err
	}
	if strings.HasPrefix(tool, "-") {
		return Reply{}, fmt.Errorf("%q is not a tool's name", tool)
	}
	if d.standsAlone {
		return Reply{}, ErrNoDaemon
	}
	object = withoutMember(object, "session")
	ctx, end, err := d.launcher.begin(ctx, cliTimeout)
	if err != nil {
		return Reply{}, err
	}
	defer end()
	c, err := d.commandLine()
	if err != nil {
		return Reply{}, err
	}

	var screenshot string
	if d.screenshotByFile(c, tool, object) {
		dir, err := tempdir.New("", "deskhand-capture-")
		if err != nil {
			return Reply{}, fmt.Errorf("make a folder for the screenshot: %w", err)
		}
		defer func() { _ = dir.Remove() }()
		screenshot = filepath.Join(dir.Path, "screenshot.png")
		object = withMember(object, outFileArg, screenshot)
	}
	result, err := c.run(ctx, cliTimeout, c.onSocket("call", tool, string(object))...)
	if err != nil {
		return Reply{}, fmt.Errorf("call %s: %w", tool, err)
	}
	reply, err := parseCLI(result)
	if err == nil && screenshot != "" && !reply.IsError {
		err = reply.attach(screenshot)
	}
	if err != nil {
		return Reply{}, fmt.Errorf("call %s: %w", tool, err)
	}
	return reply, nil
}

// commandLine is worked out again on need, as an idle driver keeps little.
func (d *Driver) commandLine() (command, error) {
	if d.daemon != nil {
		return d.daemon.command, nil
	}
	return d.launcher.command(d.options)
}

// screenshotByFile reports whether the image should bypass the daemon's socket,
// which a large one congests.
func (d *Driver) screenshotByFile(c command, tool string, args jsonscan.Value) bool {
	switch {
	case c.sandboxed(), len(c.prefix) > 0, onWSL(c.env) && strings.HasSuffix(c.argv[0], ".exe"):
		return false // it may not share our paths
	case d.limited:
		return false // a capability manifest refuses a path that it does not list
	}
	return d.catalog.Accepts(tool, outFileArg) && args.Get(outFileArg) == nil && string(args.Get("include_screenshot")) != "false"
}

func parseCLI(result child.Result) (Reply, error) {
	stdout := bytes.TrimSpace(result.Stdout)
	object, err := lastObject(stdout)
	failed := !result.Exit.Success()
	if result.Exit.Signal != "" {
		return Reply{}, fmt.Errorf("the driver ended with %s", result.Exit)
	}
	if err != nil && !failed {
		return Reply{}, err
	}

	// Before 0.34 the exit code is 0 even if the tool failed, so the output must
	// tell: a read that succeeds always has a structure.
	reply := textReply(cmp.Or(string(stdout), result.Stderr, "the driver ended with "+result.Exit.String()), true)
	if object != nil {
		reply = structuredReply(object, failed)
	} else if failed {
		reply.Structured = fmt.Appendf(nil, `{"exit_code":%d}`, result.Exit.Code)
	}
	if !reply.IsError {
		return reply, nil
	}
	switch text := strings.TrimSpace(reply.Text() + "\n" + result.Stderr); {
	case strings.Contains(strings.ToLower(text), notRunning):
		return Reply{}, ErrNoDaemon
	case Congested(text):
		return Reply{}, errors.New(text)
	case !failed && len(stdout) == 0:
		return Reply{}, errors.New("the driver printed nothing")
	}
	return reply, nil
}

// structuredReply gives printed JSON the shape of a reply over MCP.
func structuredReply(object jsonscan.Value, failed bool) Reply {
	isError := failed || object.Get("isError").True() || object.Get("is_error").True() ||
		object.Get("refusal").Kind() == jsonscan.Object || object.Get("code").Kind() == jsonscan.String
	if object.Get("content").Kind() == jsonscan.Array {
		reply := parseReply(object)
		reply.IsError = reply.IsError || isError
		return reply
	}
	reply := Reply{IsError: isError, Structured: object}
	if image := object.Get(inlineField); image != nil {
		reply.ImageBase64 = image.Bytes()
		reply.ImageMIME = cmp.Or(object.Get("screenshot_mime_type").Text(), "image/png")
		reply.Structured = withoutMember(object, inlineField)
	}
	if isError {
		text := cmp.Or(object.Get("refusal").Get("message").Text(), object.Get("message").Text(), object.Get("error").Text(), string(reply.Structured))
		reply.text = jsonrpc.AppendString(nil, text)
	}
	return reply
}

// attach reads the screenshot, if the driver wrote one.
func (r *Reply) attach(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	image, err := io.ReadAll(io.LimitReader(file, jsonrpc.MaxFrame+1))
	if err != nil {
		return err
	}
	if len(image) > jsonrpc.MaxFrame {
		return fmt.Errorf("the screenshot is larger than %d MiB", jsonrpc.MaxFrame>>20)
	}
	r.ImageBase64, r.ImageMIME = base64.StdEncoding.AppendEncode(nil, image), "image/png"
	if bytes.HasPrefix(image, []byte("\xff\xd8")) {
		r.ImageMIME = "image/jpeg"
	}
	if r.Structured != nil {
		r.Structured = withoutMember(r.Structured, outFileField)
	}
	return nil
}

// lastObject finds the JSON that a command printed after any banners and log
// lines. It returns nil if there is none, and an error if it was cut short.
func lastObject(output []byte) (found jsonscan.Value, err error) {
	for misses := 0; misses < maxBraces; {
		brace := bytes.IndexByte(output, '{')
		if brace < 0 {
			break
		}
		output = output[brace:]
		if value, rest, err := jsonscan.ParsePrefix(output); err == nil {
			// The driver indents; log records and quotes in prose do not.
			endsLine := len(rest) == 0 || bytes.ContainsRune(output[len(value):len(output)-len(rest)], '\n')
			if bytes.ContainsRune(value, '\n') || endsLine && !bytes.ContainsRune(found, '\n') {
				found = value
			}
			output = rest
			continue
		}
		// What is inside an unfinished object must not pass for the whole.
		if bytes.HasPrefix(output, []byte("{\n")) || bytes.HasPrefix(output, []byte("{\r\n")) ||
			bytes.HasPrefix(output, []byte(`{"`)) && !bytes.ContainsRune(output, '\n') {
			return nil, errors.New("the driver's output was cut short")
		}
		output = output[1:]
		misses++
	}
	return found, nil
}

func withMember(object jsonscan.Value, key, text string) jsonscan.Value {
	members := bytes.TrimSpace(object[1 : len(object)-1])
	out := append(jsonrpc.AppendString([]byte("{"), key), ':')
	out = jsonrpc.AppendString(out, text)
	if len(members) > 0 {
		out = append(out, ',')
	}
	return slices.Concat(out, members, []byte("}"))
}

func withoutMember(object jsonscan.Value, key string) jsonscan.Value {
	out := []byte("{")
	for name, value := range object.Members() {
		if string(name) == key {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(jsonrpc.AppendString(out, string(name)), ':'), value...)
	}
	return append(out, '}')
}
