package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	// MaxMessage bounds the Size of a Message.
	MaxMessage = 128 << 20

	// remote has one stream for each address. A large frame goes to an alias of
	// the address, and so by a connection of its own, where no click waits behind it.
	bulkSize   = 32 << 10
	bulkPrefix = "passthrough:///"

	inbox       = "inbox"
	frameName   = "google.protobuf.BytesValue"
	dialTimeout = 10 * time.Second
	window      = 8 << 20 // A fixed window spares gRPC the pings with which it would size one.
)

var errStopped = errors.New("the transport has stopped")

// transport carries frames over Proto.Actor's remote, and works around its traps.
// A frame arrives at most once. If one is lost, broken is called.
type transport struct {
	tls     *tls.Config
	receive func(frame []byte) // on one goroutine at a time
	broken  func(address string)
	warn    func(error)

	system *actor.ActorSystem
	inbox  *actor.PID
	remote *remote.Remote
	open   context.Context
	stop   context.CancelFunc
}

func (t *transport) start(listen string) (err error) {
	host, portText, err := net.SplitHostPort(listen)
	if err != nil {
		return err
	}
	port, err := strconv.Atoi(portText)
	if err != nil {
		return err
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	t.open, t.stop = context.WithCancel(context.Background())
	// Proto.Actor's logs quote whole messages, typed text included.
	t.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	t.system.EventStream = eventstream.NewEventStream()
	t.system.EventStream.Subscribe(func(event any) {
		if ended, ok := event.(*remote.EndpointTerminatedEvent); ok {
			t.broken(strings.TrimPrefix(ended.Address, bulkPrefix))
		}
	})
	if t.inbox, err = t.system.Root.SpawnNamed(actor.PropsFromFunc(t.deliver), inbox); err != nil {
		return err
	}
	config := remote.Configure(host, port,
		remote.WithServerOptions(t.serverOptions()...), remote.WithDialOptions(t.dialOptions()...),
		// The limit on size applies to a whole batch, and the default queue takes 16 MB for each peer.
		remote.WithEndpointWriterBatchSize(1), remote.WithEndpointWriterQueueSize(64))
	config.MaxRetryCount = 1
	t.remote = remote.NewRemote(t.system, config)
	defer func() {
		if reason := recover(); reason != nil { // It is how remote reports a port that is taken.
			t.stop()
			err = fmt.Errorf("%v", reason)
		}
	}()
	t.remote.Start()
	return nil
}

func (t *transport) deliver(ctx actor.Context) {
	if frame, ok := ctx.Message().([]byte); ok {
		t.receive(frame)
	}
}

func (t *transport) address() string { return t.system.Address() }

func (t *transport) send(address string, frame []byte) {
	if len(frame) > bulkSize {
		address = bulkPrefix + address
	}
	if t.open.Err() == nil {
		t.remote.SendMessage(actor.NewPID(address, inbox), nil, wrapperspb.Bytes(frame), nil, -1)
	}
}

// close ends the streams itself, since remote's graceful stop races with traffic.
func (t *transport) close() {
	t.stop()
	t.remote.Shutdown(false)
	t.system.Shutdown()
}

func (t *transport) serverOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.Creds(credentials.NewTLS(t.tls)), grpc.MaxRecvMsgSize(2 * MaxMessage), grpc.WaitForHandlers(true),
		grpc.ForceServerCodecV2(batchCodec{encoding.GetCodecV2(protocodec.Name)}), grpc.ReadBufferSize(256 << 10),
		grpc.InitialWindowSize(window), grpc.InitialConnWindowSize(window),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second}),
		// Each of remote's unary methods panics.
		grpc.UnaryInterceptor(func(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
			return nil, status.Error(codes.Unimplemented, "only frames are served")
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
			defer func() {
				if recover() != nil {
					err = errMalformed
				}
			}()
			return handle(server, framesOnly{stream, t})
		}),
	}
}

func (t *transport) dialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithTransportCredentials(credentials.NewTLS(t.tls)), grpc.WithNoProxy(), grpc.WithDisableRetry(),
		grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(window), grpc.WithWriteBufferSize(256 << 10),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 3 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: 250 * time.Millisecond}, MinConnectTimeout: 3 * time.Second,
		}),
		grpc.WithStreamInterceptor(t.openStream),
	}
}

// openStream waits for a peer that is not there yet, because remote sleeps 2 s
// after each dial that fails. The stream ends with the transport.
func (t *transport) openStream(_ context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	giveUp := time.AfterFunc(dialTimeout, func() { _ = conn.Close() })
	defer giveUp.Stop()
	stream, err := open(t.open, desc, conn, method, append(options, grpc.WaitForReady(true))...)
	if t.open.Err() != nil {
		panic(errStopped) // remote's supervisor stops the writer at once, where an error would leave it asleep.
	}
	return stream, err
}
