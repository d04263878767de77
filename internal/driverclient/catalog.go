package driverclient

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonrpc"
	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

const (
	maxCatalogPages = 256
	maxCatalogBytes = 16 << 20
	maxCatalogs     = 8 // kept for sharing
)

// Catalog is what one driver said of its tools. It never changes. A nil
// Catalog, which is what a failed discovery leaves, has nothing.
type Catalog struct {
	names   []string
	tools   map[string]tool
	version string
}

type tool struct {
	schema       string
	properties   []string
	capabilities []string
}

func (c *Catalog) tool(name string) (t tool, ok bool) {
	if c != nil {
		t, ok = c.tools[name]
	}
	return t, ok
}

// Has reports whether the driver has the tool.
func (c *Catalog) Has(tool string) bool {
	_, ok := c.tool(tool)
	return ok
}

// Accepts reports whether the tool's input schema has the property.
func (c *Catalog) Accepts(tool, property string) bool {
	t, _ := c.tool(tool)
	return slices.Contains(t.properties, property)
}

// Capable reports whether the tool lists the capability.
func (c *Catalog) Capable(tool, capability string) bool {
	t, _ := c.tool(tool)
	return slices.Contains(t.capabilities, capability)
}

// Capabilities returns the capabilities that the tool lists.
func (c *Catalog) Capabilities(tool string) []string {
	t, _ := c.tool(tool)
	return slices.Clone(t.capabilities)
}

// Schema returns a copy of the tool's input schema, or nil.
func (c *Catalog) Schema(tool string) json.RawMessage {
	t, _ := c.tool(tool)
	return append(json.RawMessage(nil), t.schema...)
}

// Tools returns the tools' names in the driver's order.
func (c *Catalog) Tools() []string {
	if c == nil {
		return nil
	}
	return slices.Clone(c.names)
}

// CapabilityVersion returns the driver's capability_version, or "".
func (c *Catalog) CapabilityVersion() string {
	if c == nil {
		return ""
	}
	return c.version
}

// listTools returns the pages of tools/list. The SDK's own listing drops the
// capabilities, and follows a repeating cursor for ever.
func listTools(ctx context.Context, conn *jsonrpc.Conn) (pages []jsonscan.Value, err error) {
	var cursors []string
	for cursor, size := "", 0; len(pages) < maxCatalogPages && size < maxCatalogBytes; {
		params, err := json.Marshal(mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		var page jsonscan.Value
		if page, err = conn.Call(ctx, "tools/list", params); err != nil {
			return nil, err
		}
		if page.Get("tools").Kind() != jsonscan.Array {
			return nil, errors.New("its answer has no list of tools")
		}
		pages, size = append(pages, page), size+len(page)
		// A cursor that comes round again has nothing new behind it.
		cursor = page.Get("nextCursor").Text()
		if cursor == "" || slices.Contains(cursors, cursor) {
			return pages, nil
		}
		cursors = append(cursors, cursor)
	}
	return nil, fmt.Errorf("its list goes on beyond %d pages or %d MiB", maxCatalogPages, maxCatalogBytes>>20)
}

func parseCatalog(pages []jsonscan.Value) *Catalog {
	c := &Catalog{tools: map[string]tool{}}
	for _, page := range pages {
		if version := page.Get("capability_version"); version.Kind() == jsonscan.Number {
			c.version = string(version)
		} else if version.Kind() == jsonscan.String {
			c.version = version.Text()
		}
		for entry := range page.Get("tools").Elements() {
			if name := entry.Get("name").Text(); name != "" && !c.Has(name) {
				c.names = append(c.names, name)
				c.tools[name] = parseTool(entry)
			}
		}
	}
	return c
}

func parseTool(entry jsonscan.Value) tool {
	schema := entry.Get("inputSchema")
	t := tool{schema: string(schema)}
	for property := range schema.Get("properties").Members() {
		t.properties = append(t.properties, string(property))
	}
	for capability := range entry.Get("capabilities").Elements() {
		if name := capability.Text(); name != "" {
			t.capabilities = append(t.capabilities, name)
		}
	}
	return t
}

// catalogCache lets drivers that list the same tools share one Catalog, which
// alone is larger than an idle session may be.
type catalogCache struct {
	mu     sync.Mutex
	byHash map[[sha256.Size]byte]*Catalog
}

func (cache *catalogCache) intern(pages []jsonscan.Value) *Catalog {
	hash := sha256.New()
	for _, page := range pages {
		hash.Write(page)
	}
	key := [sha256.Size]byte(hash.Sum(nil))

	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.byHash[key] == nil {
		if cache.byHash == nil || len(cache.byHash) == maxCatalogs {
			cache.byHash = map[[sha256.Size]byte]*Catalog{}
		}
		cache.byHash[key] = parseCatalog(pages)
	}
	return cache.byHash[key]
}
