package calls

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the Python program
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand"
)

// A client works one desktop at a time.
type client interface {
	// open turns to the desktop with an id, or starts one for the empty id.
	open(ctx context.Context, id string) error
	act(ctx context.Context, action string) error
	// end ends a desktop that open has started.
	end(ctx context.Context) error
}

// A fileClient also moves files of zeros, of a known size.
type fileClient interface {
	put(ctx context.Context, path string, size int) error
	get(ctx context.Context, path string, size int) error
}

func checkSize(got, want int) error {
	if got != want {
		return fmt.Errorf("%d of the file's %d bytes came", got, want)
	}
	return nil
}

type goClient struct {
	engine  *deskhand.Engine
	session *deskhand.Session
}

func (c *goClient) open(_ context.Context, id string) (err error) {
	c.session, err = c.engine.Session(cmp.Or(id, rand.Text()))
	return err
}

// act asks for the text, which the other interfaces always give.
func (c *goClient) act(ctx context.Context, action string) error {
	res, err := c.session.DoJSON(ctx, []byte(action))
	if text := res.Text(); err != nil {
		return fmt.Errorf("%s: %.500s", action, text)
	}
	return nil
}

func (c *goClient) end(context.Context) error { return c.session.Close() }

func (c *goClient) put(ctx context.Context, path string, size int) error {
	_, err := c.session.PutFile(ctx, path, bytes.NewReader(make([]byte, size)), "")
	return err
}

func (c *goClient) get(ctx context.Context, path string, size int) error {
	content, _, err := c.session.GetFile(ctx, path)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := io.ReadAll(content)
	return cmp.Or(err, checkSize(len(file), size))
}

type httpClient struct {
	rig *Rig
	id  string
}

func (c *httpClient) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	return c.rig.request(ctx, method, "/v1/desktops/"+c.id+path, body)
}

func (c *httpClient) open(ctx context.Context, id string) error {
	if c.id = id; id != "" {
		return nil
	}
	var created struct{ ID string }
	answer, err := c.rig.request(ctx, http.MethodPost, "/v1/desktops", []byte("{}"))
	err = cmp.Or(err, json.Unmarshal(answer, &created))
	c.id = created.ID
	return err
}

func (c *httpClient) act(ctx context.Context, action string) error {
	var res deskhand.Result
	answer, err := c.send(ctx, http.MethodPost, "/actions", []byte(action))
	return cmp.Or(err, json.Unmarshal(answer, &res), res.Err())
}

func (c *httpClient) end(ctx context.Context) error {
	_, err := c.send(ctx, http.MethodDelete, "", nil)
	return err
}

func (c *httpClient) put(ctx context.Context, path string, size int) error {
	_, err := c.send(ctx, http.MethodPut, "/files/"+path, make([]byte, size))
	return err
}

func (c *httpClient) get(ctx context.Context, path string, size int) error {
	file, err := c.send(ctx, http.MethodGet, "/files/"+path, nil)
	return cmp.Or(err, checkSize(len(file), size))
}

type mcpClient struct {
	rig     *Rig
	session *mcp.ClientSession
}

func (c *mcpClient) open(ctx context.Context, id string) error {
	path := "/mcp"
	if id != "" {
		path = "/v1/desktops/" + id + path
	}
	transport := &mcp.StreamableClientTransport{Endpoint: c.rig.url + path, HTTPClient: &http.Client{Transport: c.rig}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
	if c.session = session; err == nil {
		c.rig.onClose(func() { _ = session.Close() })
	}
	return err
}

func (c *mcpClient) act(ctx context.Context, action string) error {
	res, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: "computer_use", Arguments: json.RawMessage(action)})
	if err == nil && res.IsError {
		return fmt.Errorf("%s: %.500v", action, res.Content[0])
	}
	return err
}

func (c *mcpClient) end(context.Context) error { return c.session.Close() }

//go:embed client.py
var pythonProgram string

// pythonClient gives its orders to client.py, which has the package of this checkout.
type pythonClient struct {
	orders  *json.Encoder
	answers *bufio.Reader
}

func (r *Rig) startPython(ctx context.Context) (*pythonClient, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(r.Tools, "python-client", "bin", "python"), "-B", "-c", pythonProgram)
	cmd.Env = []string{"PYTHONPATH=../clients/python/src", "DESKHAND_URL=" + r.url, "DESKHAND_TOKEN=" + r.server.Token()}
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; run make tools", err)
	}
	r.onClose(func() { _, _ = stdin.Close(), cmd.Wait() })
	c := &pythonClient{json.NewEncoder(stdin), bufio.NewReader(stdout)}
	return c, c.order("ready")
}

func (c *pythonClient) order(words ...any) error {
	err := c.orders.Encode(words)
	if err == nil {
		_, err = c.answers.ReadByte()
	}
	return err
}

func (c *pythonClient) open(_ context.Context, id string) error { return c.order("open", id) }
func (c *pythonClient) end(context.Context) error               { return c.order("end") }

func (c *pythonClient) act(_ context.Context, action string) error {
	return c.order("act", json.RawMessage(action))
}

func (c *pythonClient) put(_ context.Context, path string, size int) error {
	return c.order("put", path, size)
}

func (c *pythonClient) get(_ context.Context, path string, size int) error {
	return c.order("get", path, size)
}
