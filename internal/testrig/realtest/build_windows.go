package realtest

const exeSuffix = ".exe"

// lockDir does not lock on Windows; run `go test -p 1` there.
func lockDir(string) (unlock func(), err error) { return func() {}, nil }
