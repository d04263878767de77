package server_test

import (
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

type object = map[string]any

var description = sync.OnceValue(func() (document object) {
	text, _ := os.ReadFile("openapi.yaml")
	if err := yaml.Unmarshal(text, &document); err != nil {
		panic(err)
	}
	return document
})

// at follows keys from the description's top. It returns nil where they lead nowhere.
func at(keys ...string) object {
	node := description()
	for _, key := range keys {
		node, _ = node[key].(object)
	}
	return node
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	var routes []string
	sources, _ := filepath.Glob("*.go")
	for _, source := range slices.DeleteFunc(sources, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		text, _ := os.ReadFile(source)
		for _, match := range regexp.MustCompile(`(?m)^\s*\w+\.Handle(?:Func)?\("(?:[A-Z]+ )?(/[^"]+)"`).FindAllSubmatch(text, -1) {
			routes = append(routes, strings.ReplaceAll(string(match[1]), "...}", "}"))
		}
	}
	for _, route := range routes {
		if at("paths", route) == nil {
			t.Errorf("describe the route %s in server/openapi.yaml", route)
		}
	}
	simulated(t, setup{}, func(r *rig) {
		if served := r.want(200, "", "GET /openapi.json", ""); served.get("openapi") != "3.1.0" {
			r.Errorf("the server publishes %.200s", served.body)
		}
		for path := range at("paths") {
			if !slices.Contains(routes, path) {
				r.Errorf("%s is described, and not served", path)
			}
			r.checkMethodsAndTokens(path)
		}
	})
}

func (r *rig) checkMethodsAndTokens(path string) {
	url := placeholder.ReplaceAllString(path, "x")
	allowed := strings.Split(r.want(405, adminToken, "PATCH "+url, "").Header.Get("Allow"), ", ")
	for _, method := range []string{"GET", "POST", "PUT", "DELETE"} {
		operation := at("paths", path, strings.ToLower(method))
		if (operation != nil) != slices.Contains(allowed, method) {
			r.Errorf("%s takes %v, and the description differs about %s", path, allowed, method)
		}
		switch security := fmt.Sprint(operation["security"]); {
		case operation == nil:
		case security == "[]":
			r.want(200, "", method+" "+url, "")
		case security == "[map[adminToken:[]]]":
			r.want(403, token, method+" "+url, "")
		default:
			r.want(401, "", method+" "+url, "")
			r.want(405, token, "PATCH "+url, "")
		}
	}
}

// conforms checks an answer against the description, if that has its route.
func conforms(res *http.Response, body string) error {
	keys := []string{"paths", describedPath(res.Request.URL.Path), strings.ToLower(res.Request.Method), "responses"}
	responses := at(keys...)
	if responses == nil {
		return nil
	}
	status := strconv.Itoa(res.StatusCode)
	switch {
	case responses[status] != nil:
		keys = append(keys, status)
	case res.StatusCode >= http.StatusBadRequest:
		keys = append(keys, "default")
	default:
		return fmt.Errorf("the status %s is not described", status)
	}
	if ref, ok := at(keys...)["$ref"].(string); ok {
		keys = strings.Split(ref, "/")[1:]
	}
	kind, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	keys = append(keys, "content", kind)
	switch {
	case body == "":
		return nil
	case at(keys...) == nil:
		return fmt.Errorf("the type %q is not described", kind)
	case kind != "application/json":
		return nil
	}
	return validate(append(keys, "schema"), body)
}

// describedPath prefers the longest match, since a last placeholder may hold slashes.
func describedPath(url string) (longest string) {
	for path := range at("paths") {
		if regexp.MustCompile("^"+placeholder.ReplaceAllString(path, ".*")+"$").MatchString(url) && len(path) > len(longest) {
			longest = path
		}
	}
	return longest
}

func validate(keys []string, body string) error {
	pointer := "openapi.json#"
	for _, key := range keys {
		pointer += "/" + strings.ReplaceAll(key, "/", "~1")
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("openapi.json", description()); err != nil {
		return err
	}
	schema, err := compiler.Compile(pointer)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
