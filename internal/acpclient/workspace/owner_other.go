//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

// keepOwner leaves file with the access that its directory hands down.
func keepOwner(*os.File, fs.FileInfo) {}
