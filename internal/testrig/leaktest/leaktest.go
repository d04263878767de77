// Package leaktest has a value for tests to plant as a secret, and looks for it in
// text and in pictures. It shares no code with the masking that it checks.
package leaktest

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/image/draw"

	"github.com/deskhand-engine/deskhand/internal/testrig/realtest"
)

// Value has characters that each encoding escapes, among words that none does and that OCR reads well.
const Value = `Walrus bugle&marzipan/"é+Quokka`

var forms = func() (all [][]byte) {
	for _, word := range []string{"walrus", "marzipan", "quokka"} {
		all = append(all, []byte(word), []byte(strings.Join(strings.Split(word, ""), "\x00"))) // in UTF-16 too
	}
	for start := range 3 { // Base64 goes by threes, and the value may follow any number of bytes.
		all = append(all, bytes.ToLower([]byte(base64.StdEncoding.EncodeToString([]byte(Value[start:start+12])))))
	}
	return append(all, []byte(hex.EncodeToString([]byte(Value[:8]))))
}()

// Find returns what surrounds a part of Value in data, or "" if it has none.
func Find(data []byte) string {
	lower := make([]byte, len(data))
	for i, b := range data {
		if lower[i] = b; b >= 'A' && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	for _, form := range forms {
		if at := bytes.Index(lower, form); at >= 0 {
			return fmt.Sprintf("%q", data[max(at-200, 0):min(at+100, len(data))])
		}
	}
	return ""
}

// Read returns the text in a picture, as Tesseract reads it at twice the size.
func Read(t testing.TB, picture image.Image) []byte {
	t.Helper()
	enlarged := image.NewGray(image.Rectangle{Max: picture.Bounds().Size().Mul(2)})
	draw.ApproxBiLinear.Scale(enlarged, enlarged.Rect, picture, picture.Bounds(), draw.Src, nil)
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, enlarged); err != nil {
		t.Fatal(err)
	}
	const sparseText = "11"
	ocr := exec.CommandContext(t.Context(), realtest.Program(t, "tesseract"), "stdin", "stdout", "--psm", sparseText)
	ocr.Stdin, ocr.Env = &file, []string{"OMP_THREAD_LIMIT=1"}
	text, err := ocr.Output()
	if err != nil {
		t.Fatalf("tesseract: %v", err)
	}
	return text
}

// Heirs returns the processes, but for one, that have a text in their environment or among
// their arguments. It sees the whole machine, so no other test may plant the same.
func Heirs(text string, but int) (found []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		env, _ := os.ReadFile(dir + "/environ") // It may have ended, or be another user's.
		arguments, _ := os.ReadFile(dir + "/cmdline")
		if dir != fmt.Sprint("/proc/", but) && bytes.Contains(append(env, arguments...), []byte(text)) {
			found = append(found, fmt.Sprintf("%s %.80q", dir, arguments))
		}
	}
	return found
}

// Vault makes a KeePassXC database that Value unlocks. Its one entry is named Treasure.
func Vault(t testing.TB) (database string) {
	t.Helper()
	dir := t.TempDir()
	database = filepath.Join(dir, "Vault.kdbx")
	for _, args := range [][]string{{"db-create", "--set-password", "--decryption-time=100", database}, {"add", database, "Treasure"}} {
		cli := exec.CommandContext(t.Context(), realtest.Program(t, "keepassxc-cli"), args...)
		cli.Stdin, cli.Env = strings.NewReader(strings.Repeat(Value+"\n", 2)), []string{"HOME=" + dir, "LANG=C.UTF-8"}
		if said, err := cli.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	return database
}
