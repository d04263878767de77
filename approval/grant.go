package approval

import (
	"fmt"
	"strings"

	"github.com/deskhand-engine/deskhand/messages"
)

const oneCommitPrefix = CommitKey + ":"

// OneCommitKey returns the key of a grant that covers one of a Place's Commits, and no other.
func OneCommitKey(commit string) string { return oneCommitPrefix + commit }

// IsOneCommitKey reports whether OneCommitKey has made key.
func IsOneCommitKey(key string) bool { return strings.HasPrefix(key, oneCommitPrefix) }

// IsInputKey reports whether key is that of a desktop action for which PrepareKey or CommitKey can stand in.
func IsInputKey(key string) bool {
	parts := strings.Split(key, ":")
	return len(parts) == 3 && parts[0] == "cua" && isMode(parts[2]) &&
		key != ScreenKey && key != ConfirmKey && parts[1] != "tool" && parts[1] != string(messages.GetClipboard)
}

func isMode(name string) bool {
	return name == string(messages.Background) || name == string(messages.Foreground)
}

// Describe says what a grant lets its holder do, in words that can follow "may".
func Describe(g messages.Grant) string {
	family, rest, _ := strings.Cut(g.Key, ":")
	name, last, _ := strings.Cut(rest, ":")
	where := "everywhere"
	if strings.Contains(g.App, "://") {
		where = "on " + g.App
	} else if g.App != "" {
		where = "in " + g.App
	}
	switch {
	case family+":" == agentPrefix:
		return fmt.Sprintf("use any “%s” tool of %s, on anything", last, name)
	case g.Key == PrepareKey:
		return "browse and fill in forms " + where + ", but not send, save or delete"
	case g.Key == CommitKey:
		return "send, save and delete anything " + where
	case IsOneCommitKey(g.Key):
		return last + " " + where
	case g.Key == PutFileKey:
		return "write any file in its desktop's home"
	case g.Key == GetFileKey:
		return "read any file in its desktop's home"
	case g.Key == ReadFileKey:
		return "give a browser any file " + where
	case g.Key == ScreenKey:
		return "work through the whole screen " + where
	case strings.HasPrefix(g.Key, toolPrefix):
		return fmt.Sprintf("call the driver's tool “%s” %s", last, where)
	case name == string(messages.LaunchApp) && g.App == "":
		return "run every program, with any arguments"
	case name == string(messages.LaunchApp):
		return "run " + g.App + ", with any arguments"
	case last == string(messages.Foreground):
		where += ", taking the focus"
	}
	return fmt.Sprintf("use “%s” freely %s", strings.ReplaceAll(name, "_", " "), where)
}
