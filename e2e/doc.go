// Package e2e tests the public API against the real driver runtimes and real
// apps on a private desktop. Wherever it can be had, the app's own account of
// what happened is the judge. It holds only tests, which -short skips.
package e2e
