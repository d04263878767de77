// Package apicheck holds the Go API that each release has promised: the names
// that its README, docs/ and examples/ showed, each with its type. The check is
// that these files still compile, which is what make api does.
//
// Any other exported name may change. At a release, add a file with what the
// manual has newly shown. Change a line only together with its upgrade step in
// CHANGELOG.md.
package apicheck
