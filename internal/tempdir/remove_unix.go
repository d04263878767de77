//go:build unix

package tempdir

import "github.com/deskhand-engine/deskhand/internal/atexit"

// removeScript tries more than once, since what writes there may take a few seconds to end.
const removeScript = `for pause in 1 4 0; do rm -rf -- "$1"; sleep $pause; done`

func removeAtExit(path string) (cancel func(), err error) {
	return atexit.Run(removeScript, []string{path})
}
