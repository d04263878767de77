//go:build !unix

package tempdir

// guard has no shell to leave behind here, so a kill leaves the folder.
func guard(string) (dismiss func(), err error) { return func() {}, nil }
