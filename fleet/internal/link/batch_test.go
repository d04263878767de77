package link

import (
	"bytes"
	"testing"

	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

func FuzzFramesOf(f *testing.F) {
	f.Add([]byte("a frame"))
	f.Add([]byte("\x0a\xff\xff"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		// What is not a batch must be left to remote, and nothing else.
		var parsed remote.RemoteMessage
		if _, isBatch, err := framesOf(frame); err == nil && !isBatch && proto.Unmarshal(frame, &parsed) == nil && parsed.GetMessageBatch() != nil {
			t.Error("a batch would reach remote")
		}
		if len(frame) == 0 {
			return
		}
		data, _ := proto.Marshal(wrapperspb.Bytes(frame))
		message, _ := proto.Marshal(&remote.RemoteMessage{MessageType: &remote.RemoteMessage_MessageBatch{MessageBatch: &remote.MessageBatch{
			TypeNames: []string{frameName}, Envelopes: []*remote.MessageEnvelope{{MessageData: data, Sender: 1}, {MessageData: data}},
		}}})
		frames, _, err := framesOf(message)
		if err != nil || len(frames) != 2 || !bytes.Equal(frames[0], frame) || &frames[1][0] != &message[len(message)-len(frame)] {
			t.Errorf("got %q, %v; want the frame twice, and no copy", frames, err)
		}
	})
}
