package sqlitestore

import "golang.org/x/sys/unix"

// The file systems that package unix has no name for.
const (
	gfs2Magic   = 0x01161970
	gpfsMagic   = 0x47504653
	lustreMagic = 0x0bd00bd0
)

// isRemote reports whether other machines may share dir. FUSE counts, since it
// may be any such thing, and a wrong yes costs only speed.
func isRemote(dir string) bool {
	var info unix.Statfs_t
	if unix.Statfs(dir, &info) != nil {
		return true
	}
	switch uint32(info.Type) { //nolint:gosec // The magic numbers have 32 bits.
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC,
		unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.OCFS2_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, gfs2Magic, gpfsMagic, lustreMagic:
		return true
	}
	return false
}
