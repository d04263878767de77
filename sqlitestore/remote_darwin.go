package sqlitestore

import "golang.org/x/sys/unix"

// isRemote reports whether other machines may share dir.
func isRemote(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) != nil || info.Flags&unix.MNT_LOCAL == 0
}
