package fleet_test

import (
	"context"
	"crypto/tls"
	"strings"
	"testing"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/deskhand-engine/deskhand"
	"github.com/deskhand-engine/deskhand/fleet"
	"github.com/deskhand-engine/deskhand/fleet/internal/certs"
	"github.com/deskhand-engine/deskhand/messages"
)

func (r *rig) dial(address string, config *tls.Config) *grpc.ClientConn {
	creds := insecure.NewCredentials()
	if config != nil {
		creds = credentials.NewTLS(config)
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(creds), grpc.WithNoProxy())
	r.must(err)
	r.Cleanup(func() { conn.Close() })
	return conn
}

func TestOnlyTheFleetsCertificatesGetIn(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{})
		foreign := &rig{T: r.T, certs: r.TempDir()}
		r.must(fleet.WriteCerts(foreign.certs))
		trusting := func(id *certs.Identity) *tls.Config {
			config := id.TLS(certs.Node)
			config.VerifyConnection = nil
			return config
		}
		clients := map[string]*tls.Config{
			"plain text": nil, "no certificate": {InsecureSkipVerify: true},
			"another gate": trusting(foreign.identity(certs.Gate)), "another node": trusting(foreign.identity(certs.Node)),
			"gate": trusting(r.identity(certs.Gate)), "node": trusting(r.identity(certs.Node)),
		}
		for address, admitted := range map[string]string{a.address: "gate,", r.gate.Address(): "node,", r.gate.JoinAddresses()[0]: "gate,node,"} {
			for name, config := range clients {
				_, err := etcdserverpb.NewKVClient(r.dial(address, config)).Range(r.Context(), &etcdserverpb.RangeRequest{Key: []byte("x")})
				if gotIn := status.Code(err) != codes.Unavailable; gotIn != strings.Contains(admitted, name+",") {
					r.Errorf("%s at the door for %s: %v", name, admitted, err)
				}
			}
		}
	})
}

func TestANewerReleaseIsAnErrorAndNoCrash(t *testing.T) {
	withGate(t, allowAll, func(r *rig) {
		a := r.addNode("a", nodeSpec{})
		s := r.looking("s")
		newerFrame, _ := proto.Marshal(wrapperspb.Bytes([]byte("\x63 a frame of the future")))
		for address, config := range map[string]*tls.Config{a.address: r.identity(certs.Gate).TLS(certs.Node), r.gate.Address(): r.identity(certs.Node).TLS(certs.Gate)} {
			client := remote.NewRemotingClient(r.dial(address, config))
			if _, err := client.ListProcesses(r.Context(), &remote.ListProcessesRequest{}); status.Code(err) != codes.Unimplemented {
				r.Errorf("listing actors gave %v", err)
			}
			ctx, cancel := context.WithCancel(r.Context())
			stream, err := client.Receive(ctx)
			r.must(err)
			for _, typeName := range []string{"google.protobuf.BytesValue", "deskhand.Future"} {
				r.must(stream.Send(&remote.RemoteMessage{MessageType: &remote.RemoteMessage_MessageBatch{MessageBatch: &remote.MessageBatch{
					TypeNames: []string{typeName}, Targets: []*actor.PID{actor.NewPID(address, "inbox")}, Envelopes: []*remote.MessageEnvelope{{MessageData: newerFrame}},
				}}}))
			}
			if _, err := stream.Recv(); err == nil || !strings.Contains(err.Error(), "run one release") {
				r.Errorf("an unknown message gave %v", err)
			}
			cancel()
		}

		lease, err := r.etcd().Grant(r.Context(), 600)
		r.must(err)
		for id, record := range map[string]string{
			"records": `{"version":99,"record":[]}`,
			"wire":    `{"version":1,"record":{"capacity":99,"lease_ns":5000000000,"wire":99}}`,
		} {
			_, err := r.etcd().Txn(r.Context()).Then(
				clientv3.OpPut("/deskhand/members/node/"+id, record), clientv3.OpPut("/deskhand/members/alive/"+id, "", clientv3.WithLease(lease.ID))).Commit()
			r.must(err)
		}
		r.eventually("the newer nodes to be listed", func() bool { return len(r.engine.Nodes()) == 3 })
		for _, node := range r.engine.Nodes()[1:] {
			if node.State != messages.NodeIncompatible || !strings.Contains(node.Reason, "release") {
				r.Errorf("a newer node is %+v", node)
			}
		}
		s.want(click, messages.Delivered, "")
		r.open("next", deskhand.SessionOptions{}).want(capture, messages.Delivered, "")
	})
}
