package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/deskhand-engine/deskhand/internal/text/nearest"
)

const (
	// MaxFileBytes bounds the configuration file.
	MaxFileBytes = 1 << 20
	agentsKey    = "agents"
	secretsKey   = "secrets"
)

// file is a configuration file, taken apart but not yet judged.
type file struct {
	name            string
	values          map[string]given
	agents, secrets *yaml.Node
}

// pair is one entry of a YAML mapping, with its key in normal form.
type pair struct {
	key, where string
	node       *yaml.Node
}

func readFile(name string, table []Definition) (*file, error) {
	f := &file{name: name}
	if name == "" {
		return f, nil
	}
	root, err := parseYAML(name)
	if err != nil {
		return nil, err
	}
	pairs, err := f.pairs(root, normalKey)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(pairs, func(p pair) bool { return p.key == agentsKey }); i >= 0 {
		f.agents = pairs[i].node
		pairs = slices.Delete(pairs, i, i+1)
	}
	if i := slices.IndexFunc(pairs, func(p pair) bool { return p.key == secretsKey }); i >= 0 {
		f.secrets = pairs[i].node
		pairs = slices.Delete(pairs, i, i+1)
	}
	f.values, err = f.known(pairs, table, agentsKey, secretsKey)
	return f, err
}

// parseYAML returns nil for a file without content. The parser itself reads a
// byte order mark, UTF-16 and CRLF.
func parseYAML(name string) (*yaml.Node, error) {
	source, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration file: %w", err)
	}
	defer source.Close()
	content, err := io.ReadAll(io.LimitReader(source, MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration file: %w", err)
	}
	if len(content) > MaxFileBytes {
		return nil, fmt.Errorf("%s is over %d MiB, too large for a configuration file", name, MaxFileBytes>>20)
	}

	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%s is not valid YAML (indent with spaces, and quote a value that starts with *): %w", name, err)
		case isNull(document.Content[0]):
		case root != nil: // Skipping it could lose a deny rule.
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; remove the ---", name, document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func (f *file) at(node *yaml.Node) string { return fmt.Sprintf("%s:%d", f.name, node.Line) }

func (f *file) pairs(mapping *yaml.Node, normal func(string) string) ([]pair, error) {
	if isNull(mapping) {
		return nil, nil
	}
	if mapping.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s: expected lines of the form \"key: value\"", f.at(mapping))
	}
	var pairs []pair
	seen := map[string]int{}
	for entry := range slices.Chunk(mapping.Content, 2) {
		p := pair{key: normal(entry[0].Value), where: f.at(entry[0]), node: unalias(entry[1])}
		if line, repeated := seen[p.key]; repeated {
			return nil, fmt.Errorf("%s: %q is already set on line %d", p.where, p.key, line)
		}
		seen[p.key] = entry[0].Line
		pairs = append(pairs, p)
	}
	return pairs, nil
}

// known returns the values of pairs, all of which table must define. A key
// without a value is left out.
func (f *file) known(pairs []pair, table []Definition, otherKeys ...string) (map[string]given, error) {
	values := map[string]given{}
	for _, p := range pairs {
		i := slices.IndexFunc(table, func(d Definition) bool { return d.Key == p.key })
		if i < 0 {
			for _, d := range table {
				if d.notInFile == "" {
					otherKeys = append(otherKeys, d.Key)
				}
			}
			return nil, fmt.Errorf("%s: unknown key %q; did you mean %q?", p.where, p.key, nearest.Name(p.key, otherKeys))
		}
		g, err := f.given(p, table[i])
		if err != nil {
			return nil, g.blame(p.key, err)
		}
		if g.list || len(g.items) > 0 {
			values[p.key] = g
		}
	}
	return values, nil
}

func (f *file) given(p pair, d Definition) (given, error) {
	g := given{dir: filepath.Dir(f.name), source: FromFile, where: p.where, list: p.node.Kind != yaml.ScalarNode}
	switch {
	case d.notInFile != "":
		return g, errors.New(d.notInFile)
	case p.node.Kind == yaml.ScalarNode:
		if !isNull(p.node) && p.node.Value != "" {
			g.items = []string{p.node.Value}
		}
		return g, nil
	case d.lenient: // Reading it fails, and the default applies.
		return g, nil
	case p.node.Kind == yaml.MappingNode && !d.value.takesMapping:
		return g, errors.New("give a value or a list, not nested keys")
	}
	for _, node := range p.node.Content {
		node = unalias(node)
		if node.Kind != yaml.ScalarNode {
			return g, fmt.Errorf("the item on line %d is not plain text; put it in quotes", node.Line)
		}
		g.items = append(g.items, node.Value)
	}
	if p.node.Kind == yaml.MappingNode {
		var entries []string
		for entry := range slices.Chunk(g.items, 2) {
			entries = append(entries, entry[0]+"="+entry[1])
		}
		g.items = entries
	}
	return g, nil
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }
