package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

func pages() []string {
	names, _ := filepath.Glob("*.md")
	inFolders, _ := filepath.Glob("*/*.md")
	return slices.Concat(names, inFolders, []string{"../README.md"})
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestCitedTestsAndFilesExist(t *testing.T) {
	var tests []string
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, "_test.go") {
			tests = append(tests, matches(`(?m)^func (Test\w+)\(`, read(t, path))...)
		}
		return nil
	})
	if err != nil || len(tests) == 0 {
		t.Fatalf("found no tests: %v", err)
	}
	for _, page := range pages() {
		text := read(t, page)
		for _, name := range matches("`(Test\\w+)`", text) {
			if !slices.Contains(tests, name) {
				t.Errorf("%s cites %s, which does not exist", page, name)
			}
		}
		for _, path := range matches("`(\\w+/[\\w/]+\\.go)`", text) {
			read(t, filepath.Join("..", path))
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	for _, page := range pages() {
		for _, link := range matches(`\]\(([^):]+)\)`, read(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(matches(`(?m)^#+ (.*)$`, read(t, target)), func(heading string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no such heading", page, link)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "../README.md")
	for _, page := range pages() {
		if page != "../README.md" && !strings.Contains(readme, "(docs/"+filepath.ToSlash(page)+")") {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

// The code on these pages is part of an example that the compiler checks.
func TestCodeCompiles(t *testing.T) {
	for page, file := range map[string]string{"../README.md": "../example_test.go", "guides/testing.md": "../examples/testing/loop_test.go"} {
		example := strings.Join(strings.Fields(read(t, file)), " ")
		blocks := matches("(?s)```go\n(.*?)```", read(t, page))
		if len(blocks) == 0 {
			t.Errorf("%s has no Go code", page)
		}
		for _, block := range blocks {
			if !strings.Contains(example, strings.Join(strings.Fields(block), " ")) {
				t.Errorf("%s lacks this code from %s:\n%s", file, page, block)
			}
		}
	}
}
