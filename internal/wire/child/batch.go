package child

import (
	"errors"
	"path/filepath"
	"strings"
)

// isBatch reports whether Windows runs the file through cmd.exe, as it does
// the shims that npm installs.
func isBatch(path string) bool {
	ext := filepath.Ext(path)
	return strings.EqualFold(ext, ".cmd") || strings.EqualFold(ext, ".bat")
}

// batchCommandLine builds the cmd.exe command line that hands a batch file its
// arguments as text. The usual Windows quoting would let cmd.exe act on them.
func batchCommandLine(argv []string) (string, error) {
	var line strings.Builder
	line.WriteString(`cmd.exe /e:on /v:off /d /s /c "`)
	for i, arg := range argv {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errors.New("a batch file cannot take an argument with a line break; run the program behind it instead")
		}
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteByte('"')
		backslashes := 0
		for _, c := range []byte(arg) {
			switch c {
			case '"':
				line.WriteString(strings.Repeat(`\`, backslashes) + `"`)
			case '%': // an expansion to nothing, which stops %NAME% from being one
				line.WriteString(`%%cd:~,`)
			}
			line.WriteByte(c)
			backslashes++
			if c != '\\' {
				backslashes = 0
			}
		}
		line.WriteString(strings.Repeat(`\`, backslashes) + `"`)
	}
	line.WriteByte('"')
	return line.String(), nil
}
