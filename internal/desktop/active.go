package desktop

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
)

// ActiveWindow asks the X server that overrides select for the focused window.
// It returns 0 if that cannot be learnt within two seconds.
func ActiveWindow(ctx context.Context, overrides []string) int64 {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "xprop", "-root", "_NET_ACTIVE_WINDOW")
	cmd.Env, cmd.WaitDelay = child.Merge(child.DriverEnv(os.Environ()), overrides), time.Second
	out, err := cmd.Output()
	if err != nil {
		return 0
	}
	_, ids, _ := strings.Cut(string(out), "# ")
	first, _, _ := strings.Cut(ids, ",")
	id, _ := strconv.ParseInt(strings.TrimSpace(first), 0, 64)
	return id
}
