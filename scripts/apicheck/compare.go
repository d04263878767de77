package main

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// incompatible lists the changes that could break a program, in order.
func incompatible(released, current module) (breaks []string) {
	exposed := exposedTypes(released)
	for path, old := range released {
		if current[path] == nil {
			breaks = append(breaks, path+": removed")
			continue
		}
		for _, change := range apidiff.Changes(old, current[path]).Changes {
			if !change.Compatible && (!isInternal(path) || slices.Contains(exposed[path], subject(change))) {
				breaks = append(breaks, path+": "+change.Message)
			}
		}
	}
	slices.Sort(breaks)
	return breaks
}

// subject returns T for a change to "T", "T.Field" or "(*T).Method".
func subject(change apidiff.Change) string {
	return strings.FieldsFunc(change.Message, func(r rune) bool { return strings.ContainsRune("(*).:,[", r) })[0]
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// exposedTypes returns, by package, the names of m's types that a program can
// reach from the exported names of the public packages.
func exposedTypes(m module) map[string][]string {
	w := walker{module: m, found: map[string][]string{}}
	for path, pkg := range m {
		if isInternal(path) {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			w.object(pkg.Scope().Lookup(name))
		}
	}
	return w.found
}

type walker struct {
	module module
	found  map[string][]string
}

func (w walker) object(o types.Object) {
	if o.Exported() {
		w.walk(o.Type())
	}
}

func (w walker) walk(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		w.named(t)
	case *types.Map:
		w.walk(t.Key())
		w.walk(t.Elem())
	case interface{ Elem() types.Type }: // a pointer, slice, array or channel
		w.walk(t.Elem())
	case *types.Signature:
		w.walk(t.Params())
		w.walk(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			w.walk(v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				w.walk(field.Type())
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			w.object(method)
		}
	}
}

func (w walker) named(t *types.Named) {
	for argument := range t.TypeArgs().Types() {
		w.walk(argument)
	}
	pkg, name := t.Obj().Pkg(), t.Obj().Name()
	if pkg == nil || w.module[pkg.Path()] == nil || slices.Contains(w.found[pkg.Path()], name) {
		return
	}
	w.found[pkg.Path()] = append(w.found[pkg.Path()], name)
	w.walk(t.Underlying())
	for method := range t.Methods() {
		w.object(method)
	}
}
