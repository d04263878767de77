// Package secret checks, fetches and masks the values that a model enters without seeing them.
package secret

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	m "github.com/deskhand-engine/deskhand/messages"
)

const (
	maxSecrets  = 1024
	namePattern = `[\w.-]{1,64}`
)

var (
	validName   = regexp.MustCompile(`^` + namePattern + `$`)
	placeholder = regexp.MustCompile(`\{\{\s*secret:\s*(` + namePattern + `)\s*\}\}`)
)

// Named returns the name in a text's first placeholder, or "", and whether that is the whole text.
func Named(text string) (name string, whole bool) {
	found := placeholder.FindStringSubmatch(text)
	if found == nil {
		return "", false
	}
	return found[1], found[0] == text
}

// Checked returns a copy of secrets with each site as a browser spells its origin.
// Its errors never quote a value.
func Checked(secrets []m.Secret) ([]m.Secret, error) {
	if len(secrets) > maxSecrets {
		return nil, fmt.Errorf("there may be at most %d secrets", maxSecrets)
	}
	secrets = slices.Clone(secrets)
	for i := range secrets {
		s := &secrets[i]
		err := check(s)
		if slices.ContainsFunc(secrets[:i], func(other m.Secret) bool { return other.Name == s.Name && other.Owner == s.Owner }) {
			err = errors.New("it is set twice")
		}
		if err != nil {
			return nil, fmt.Errorf("secret %.64q: %w", s.Name, err)
		}
	}
	return secrets, nil
}

// CheckedForSession is Checked for one session's own. Whoever configures a
// session may be far away, and must not read this machine's variables or files.
func CheckedForSession(secrets []m.Secret) ([]m.Secret, error) {
	for _, s := range secrets {
		if s.Value == "" || s.Env+s.File+s.Owner != "" || len(s.Command) > 0 {
			return nil, fmt.Errorf("secret %.64q: one that belongs to a single desktop takes a value, and no env, file, command or owner", s.Name)
		}
	}
	return Checked(secrets)
}

func check(s *m.Secret) (err error) {
	sources := slices.DeleteFunc([]bool{s.Env != "", s.File != "", len(s.Command) > 0, s.Value != ""}, func(given bool) bool { return !given })
	switch {
	case !validName.MatchString(s.Name):
		return errors.New("a name is 1 to 64 letters, digits, dots, dashes and underscores")
	case (s.Site == "") == (s.App == ""):
		return errors.New("give it one place: site or app")
	case len(sources) != 1:
		return errors.New("give it one source: env, file or command")
	case strings.ContainsAny(s.Env, "=$ "):
		return errors.New("env is a variable's name alone")
	case s.Value != "":
		if _, err := valueOf(s, s.Value); err != nil {
			return err
		}
	}
	s.Command, s.AnyField = slices.Clone(s.Command), s.AnyField || s.TOTP
	if s.Site != "" {
		s.Site, err = origin(s.Site)
	}
	return err
}

func origin(site string) (string, error) {
	errNoOrigin := errors.New("site must be one origin, such as https://shop.example or http://localhost:3000, with no path or wildcard")
	u, err := url.Parse(site)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", errNoOrigin
	}
	host, err := idna.Punycode.ToASCII(strings.ToLower(u.Hostname()))
	if err != nil || host == "" || strings.Contains(host, "*") {
		return "", errNoOrigin
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if port := u.Port(); port != "" && port != map[string]string{"http": "80", "https": "443"}[u.Scheme] {
		host += ":" + port
	}
	return u.Scheme + "://" + host, nil
}

// Place names where a secret may go.
func Place(s *m.Secret) string { return cmp.Or(s.Site, "the program "+s.App) }

// Unset returns the overrides that keep the secrets' variables from a child.
func Unset(secrets []m.Secret) (env []string) {
	for _, s := range secrets {
		if s.Env != "" {
			env = append(env, s.Env+"=")
		}
	}
	return env
}

// Files returns the files that hold secrets.
func Files(secrets []m.Secret) (files []string) {
	for _, s := range secrets {
		if s.File != "" {
			files = append(files, s.File)
		}
	}
	return files
}
