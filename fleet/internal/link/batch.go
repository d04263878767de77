package link

import (
	"errors"

	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// The numbers of the fields that lead from one of remote's messages to its frames.
const (
	batchField    = 1 // of a RemoteMessage
	typeNameField = 1 // of a MessageBatch
	envelopeField = 3 // of a MessageBatch
	dataField     = 2 // of a MessageEnvelope
	valueField    = 1 // of a BytesValue
)

var errUnknownType = errors.New("a peer sent a type of message that this release does not know; run one release on all machines")

// framesOnly takes the frames out of a stream, and leaves remote only its greeting.
// remote would copy each picture twice more, would crash on a type that it does
// not know, and would let a peer stop any actor.
type framesOnly struct {
	grpc.ServerStream
	transport *transport
}

func (s framesOnly) RecvMsg(into any) error {
	for {
		var raw rawMessage
		if err := s.ServerStream.RecvMsg(&raw); err != nil {
			return err
		}
		frames, isBatch, err := framesOf(raw)
		if err != nil {
			s.transport.warn(err)
			return err
		}
		if greeting, ok := into.(*remote.RemoteMessage); ok && !isBatch {
			return proto.Unmarshal(raw, greeting)
		}
		for _, frame := range frames {
			s.transport.system.Root.Send(s.transport.inbox, frame)
		}
	}
}

// rawMessage is a message as it came off the wire.
type rawMessage []byte

// batchCodec is gRPC's own, but leaves a rawMessage as it is.
type batchCodec struct{ encoding.CodecV2 }

func (c batchCodec) Unmarshal(data mem.BufferSlice, into any) error {
	if raw, ok := into.(*rawMessage); ok {
		*raw = data.Materialize()
		return nil
	}
	return c.CodecV2.Unmarshal(data, into)
}

// framesOf returns frames that share the message's memory.
func framesOf(message []byte) (frames [][]byte, isBatch bool, err error) {
	batches, err := fields([][]byte{message}, batchField)
	if err != nil {
		return nil, false, err
	}
	names, err := fields(batches, typeNameField)
	for _, name := range names {
		if string(name) != frameName {
			return nil, true, errUnknownType
		}
	}
	frames = batches
	for _, number := range []protowire.Number{envelopeField, dataField, valueField} {
		if err == nil {
			frames, err = fields(frames, number)
		}
	}
	return frames, len(batches) > 0, err
}

// fields returns the values of one length-delimited field in each of some messages.
func fields(messages [][]byte, wanted protowire.Number) (values [][]byte, err error) {
	for _, rest := range messages {
		for len(rest) > 0 {
			number, kind, size := protowire.ConsumeField(rest)
			if size < 0 {
				return nil, errMalformed
			}
			if number == wanted && kind == protowire.BytesType {
				_, _, tag := protowire.ConsumeTag(rest)
				value, _ := protowire.ConsumeBytes(rest[tag:])
				values = append(values, value)
			}
			rest = rest[size:]
		}
	}
	return values, nil
}
