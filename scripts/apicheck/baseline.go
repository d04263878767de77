package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// A module maps import paths to packages. It leaves out commands, and
// folders that hold only tests.
type module map[string]*types.Package

// loadModule loads the module in dir as it is built for Linux.
func loadModule(dir string) (module, error) {
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes, Env: append(os.Environ(), "GOOS=linux")}
	loaded, err := packages.Load(config, "./...")
	if err != nil {
		return nil, err
	}
	m := module{}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("%s does not compile: %w", pkg.PkgPath, pkg.Errors[0])
		}
		if pkg.Name != "main" && pkg.Types.Scope().Len() > 0 {
			m[pkg.PkgPath] = pkg.Types
		}
	}
	return m, nil
}

// writeBaseline writes a zip file with the export data of each package that a
// program can import, or whose types it can reach.
func writeBaseline(name string, m module) error {
	var content bytes.Buffer
	archive, exposed := zip.NewWriter(&content), exposedTypes(m)
	for _, importPath := range slices.Sorted(maps.Keys(m)) {
		if isInternal(importPath) && exposed[importPath] == nil {
			continue
		}
		file, err := archive.Create(importPath)
		if err != nil {
			return err
		}
		// An empty FileSet keeps the writer's file names out of the baseline.
		if err := gcexportdata.Write(file, token.NewFileSet(), m[importPath]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(name, content.Bytes(), 0o644)
}

// readBaseline returns a release's packages.
func readBaseline(name string) (module, error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	m, imports := module{}, map[string]*types.Package{}
	for _, entry := range archive.File {
		file, err := entry.Open()
		if err != nil {
			return nil, err
		}
		pkg, err := gcexportdata.Read(file, token.NewFileSet(), imports, entry.Name)
		_ = file.Close()
		if err != nil {
			return nil, err
		}
		m[pkg.Path()] = pkg
	}
	return m, nil
}
