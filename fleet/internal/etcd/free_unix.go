//go:build unix

package etcd

import "golang.org/x/sys/unix"

func freeBytes(dir string) (uint64, error) {
	var info unix.Statfs_t
	err := unix.Statfs(dir, &info)
	return uint64(info.Bavail) * uint64(info.Bsize), err //nolint:gosec,unconvert // Their types differ between systems.
}
