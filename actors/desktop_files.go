package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/deskhand-engine/deskhand/actors/internal/callerr"
	"github.com/deskhand-engine/deskhand/messages"
)

// ListFiles lists a folder of the home of the session's private desktop, or for
// "" the home itself. Like GetFile, it needs a grant of approval.GetFileKey.
func (s *Session) ListFiles(ctx context.Context, folder string) (list messages.FileList, err error) {
	folder = cmp.Or(strings.TrimSuffix(folder, "/"), ".")
	content, _, err := s.GetFile(ctx, folder+"/") // It gives the list as JSON for such a path.
	if err != nil {
		return list, err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(&list); err != nil {
		return list, callerr.NotSent(messages.CodeFileError, "the list of %.200q was cut short: %v", folder, err)
	}
	return list, nil
}
