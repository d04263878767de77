package server

import (
	_ "embed" // for the description
	"net/http"

	"go.yaml.in/yaml/v3"

	"github.com/deskhand-engine/deskhand/server/internal/reply"
)

//go:embed openapi.yaml
var openAPI string

func describeAPI(w http.ResponseWriter, _ *http.Request) {
	var description map[string]any
	if err := yaml.Unmarshal([]byte(openAPI), &description); err != nil {
		reply.Fail(w, http.StatusInternalServerError, "internal_error", "read the description: %v", err)
		return
	}
	reply.JSON(w, description)
}
