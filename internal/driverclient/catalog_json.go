package driverclient

import (
	"encoding/json"

	"github.com/deskhand-engine/deskhand/internal/wire/jsonscan"
)

// MarshalJSON writes the catalog in the shape of a tools/list result.
func (c *Catalog) MarshalJSON() ([]byte, error) {
	type listed struct {
		Name         string          `json:"name"`
		Schema       json.RawMessage `json:"inputSchema,omitempty"`
		Capabilities []string        `json:"capabilities,omitempty"`
	}
	page := struct {
		Tools   []listed `json:"tools"`
		Version string   `json:"capability_version,omitempty"`
	}{Tools: []listed{}, Version: c.CapabilityVersion()}
	for _, name := range c.Tools() {
		page.Tools = append(page.Tools, listed{name, c.Schema(name), c.Capabilities(name)})
	}
	return json.Marshal(page)
}

// UnmarshalJSON reads a tools/list result.
func (c *Catalog) UnmarshalJSON(data []byte) error {
	page, err := jsonscan.Parse(data)
	if err != nil {
		return err
	}
	*c = *parseCatalog([]jsonscan.Value{page})
	return nil
}
