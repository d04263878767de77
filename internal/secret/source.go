package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deskhand-engine/deskhand/internal/wire/child"
	m "github.com/deskhand-engine/deskhand/messages"
)

// MaxValue bounds a secret, in characters.
const MaxValue = 1024

const (
	commandLimit = 30 * time.Second
	maxSource    = 16 << 10 // bytes that are read of a file or a command
)

// Fetch returns what is to be entered for s now. A command runs without the
// variables of all. An error never quotes what the source gave.
func Fetch(ctx context.Context, s *m.Secret, all []m.Secret) (value string, err error) {
	switch {
	case s.Env != "":
		if value = strings.TrimRight(os.Getenv(s.Env), "\r\n"); value == "" {
			err = fmt.Errorf("the variable %s is not set", s.Env)
		}
	case s.File != "":
		value, err = readFile(s.File)
	case len(s.Command) > 0:
		value, err = run(ctx, s.Command, child.Merge(os.Environ(), Unset(all)))
	default:
		value = s.Value
	}
	if err != nil {
		return "", err
	}
	return valueOf(s, value)
}

// CheckValue says why a text cannot be a secret, without quoting it.
func CheckValue(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty")
	case utf8.RuneCountInString(text) > MaxValue:
		return fmt.Errorf("it is longer than %d characters", MaxValue)
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }):
		return errors.New("it is not one line of UTF-8 text")
	}
	return nil
}

func valueOf(s *m.Secret, held string) (string, error) {
	if err := CheckValue(held); err != nil {
		return "", err
	}
	if s.TOTP {
		return code(held, time.Now())
	}
	return held, nil
}

func readFile(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() { // Opening a pipe could wait for good.
		return "", fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return FirstLine(file)
}

// FirstLine reads text as editors save it: with a byte order mark, in UTF-16, and with any line end.
func FirstLine(r io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxSource), encoding.BOMOverride(transform.Nop)))
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	return string(text), err
}

// head keeps the start of what is written to it.
type head struct{ kept []byte }

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), maxSource-len(h.kept))]...)
	return len(p), nil
}

// run discards the command's complaints, which could quote the value.
func run(ctx context.Context, argv, env []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandLimit, fmt.Errorf("it did not end within %v", commandLimit))
	defer cancel()
	var output head
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // The configuration names it.
	cmd.Env, cmd.Stdout, cmd.WaitDelay = env, &output, time.Second
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) { // A password manager may leave its agent running.
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return "", fmt.Errorf("its command %s failed: %w", argv[0], err)
	}
	return FirstLine(bytes.NewReader(output.kept))
}

func code(key string, now time.Time) (string, error) {
	errNoKey := errors.New("it is no key for one-time codes; give that in base32, or as an otpauth://totp/ address")
	options := totp.ValidateOpts{Digits: otp.DigitsSix}
	if strings.HasPrefix(key, "otpauth:") {
		parsed, err := otp.NewKeyFromURL(key)
		if err != nil || parsed.Type() != "totp" || parsed.Digits() < 4 || parsed.Digits() > 10 || parsed.Algorithm() == otp.AlgorithmMD5 {
			return "", errNoKey
		}
		key = parsed.Secret()
		options = totp.ValidateOpts{Period: uint(parsed.Period()), Digits: parsed.Digits(), Algorithm: parsed.Algorithm(), Encoder: parsed.Encoder()}
	}
	code, err := totp.GenerateCodeCustom(strings.NewReplacer(" ", "", "-", "").Replace(key), now, options)
	if err != nil || key == "" {
		return "", errNoKey
	}
	return code, nil
}
