package reply

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/deskhand-engine/deskhand/messages"
)

func showing(data string) (res messages.Result) {
	res.Image = &messages.Image{MIMEType: "image/png", Base64: []byte(data), Width: 1, Height: 1}
	return res
}

func TestAResultsPicturesArriveInTheirPlaces(t *testing.T) {
	sent := showing("last")
	sent.Steps = []messages.Result{showing("first"), {}, showing(`not "base64"`), showing("third")}
	w := httptest.NewRecorder()
	Result(w, &sent)
	var got messages.Result
	if err := json.Unmarshal(w.Body.Bytes(), &got); err != nil || !reflect.DeepEqual(got, sent) || string(sent.Steps[0].Image.Base64) != "first" {
		t.Errorf("got %s (%v)", w.Body, err)
	}
}

func BenchmarkResultWithAPicture(b *testing.B) {
	res, w := showing(string(bytes.Repeat([]byte("A"), 1_500_000))), httptest.NewRecorder()
	w.Body = nil
	b.Run("passed through", func(b *testing.B) {
		for b.Loop() {
			Result(w, &res)
		}
	})
	b.Run("encoded", func(b *testing.B) {
		for b.Loop() {
			JSON(w, &res)
		}
	})
}
