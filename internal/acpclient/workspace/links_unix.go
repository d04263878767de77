//go:build unix

package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

func countLinks(file *os.File) (int, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &stat)
	return int(stat.Nlink), err
}
