package work

import (
	"bytes"
	"context"
	"fmt"

	"github.com/deskhand-engine/deskhand/bench/internal/canned"
)

// Client names who makes the calls.
type Client string

// The clients. The last two are scripts, which run a Job by themselves.
const (
	Deskhand      Client = "deskhand"
	SQLite        Client = "deskhand-sqlite"
	InProcess     Client = "deskhand-in-process"
	Fleet         Client = "fleet"
	FleetSQLite   Client = "fleet-sqlite"
	FleetPostgres Client = "fleet-postgres"
	FleetSlowLink Client = "fleet-slow-link"
	Floor         Client = "floor"
	GoSDK         Client = "go-sdk"
	MCPGo         Client = "mcp-go"
	TypeScript    Client = "typescript-sdk"
	Python        Client = "python-sdk"
)

// client opens sessions, each with a child of its own. open is safe for
// concurrent use.
type client interface {
	open(ctx context.Context) (session, error)
	close()
}

// session checks every answer, so that no client can win by skipping work.
type session interface {
	click(ctx context.Context) error
	// capture ends with the elements parsed, and with PNG bytes if decode is set.
	capture(ctx context.Context, decode bool) error
}

func (j Job) newClient(ctx context.Context) (client, error) {
	switch j.Client {
	case Deskhand, SQLite, InProcess, Fleet, FleetSQLite, FleetSlowLink:
		return j.newEngine(ctx)
	case Floor:
		return &peer{driver: j.Driver, connect: connectFloor}, nil
	case GoSDK:
		return &peer{driver: j.Driver, connect: connectGoSDK}, nil
	case MCPGo:
		return &peer{driver: j.Driver, connect: connectMCPGo}, nil
	default:
		return nil, fmt.Errorf("no Go client is named %q", j.Client)
	}
}

// What the engine sends, for the peers to send too.
var (
	clickArguments   = map[string]any{"pid": canned.PID, "window_id": canned.WindowID, "element_token": "s00000001:7", "session": "bench"}
	captureArguments = map[string]any{"pid": canned.PID, "window_id": canned.WindowID, "max_elements": 200, "max_image_dimension": 1456, "session": "bench"}
)

const clickedElement = canned.Clicked

// checkCapture takes a PNG file if decoded is set, and else its base64.
func checkCapture(image []byte, decoded bool, elements int) error {
	signature := "iVBORw0KGg"
	if decoded {
		signature = "\x89PNG"
	}
	if !bytes.HasPrefix(image, []byte(signature)) || len(image) < 1e6 || elements != canned.Elements {
		return fmt.Errorf("the capture came with %d elements and %d bytes of image, starting %.10q", elements, len(image), image)
	}
	return nil
}
