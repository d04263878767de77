// Package certs makes and loads a fleet's certificates. A certificate names a
// role rather than a machine, so one set serves whatever the addresses are.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Role is what a certificate's holder is to the fleet. It also names its folder.
type Role string

// The roles.
const (
	Gate Role = "gate"
	Node Role = "node"
	Etcd Role = "etcd"
)

func (r Role) dnsName() string { return string(r) + ".deskhand.invalid" }

// The files of a role's folder.
const (
	CAFile     = "ca.pem"
	CertFile   = "cert.pem"
	KeyFile    = "key.pem"
	secretFile = "secret"
)

const lifetime = 10 * 365 * 24 * time.Hour

// Write makes a folder in dir for each role. etcdHosts are added to etcd's
// certificate, for its members to know each other by. The authority's key is
// not kept, so nobody can add a certificate later.
func Write(dir string, etcdHosts []string) error {
	roles := []Role{Gate, Node, Etcd}
	for _, role := range roles {
		if _, err := os.Lstat(filepath.Join(dir, string(role))); err == nil {
			return fmt.Errorf("%s: %w; a running fleet would not accept new certificates, so choose another folder", filepath.Join(dir, string(role)), os.ErrExist)
		}
	}
	authority := template("Deskhand fleet")
	authority.IsCA, authority.BasicConstraintsValid, authority.KeyUsage, authority.ExtKeyUsage = true, true, x509.KeyUsageCertSign, nil
	ca, err := issue(authority, nil)
	if err != nil {
		return err
	}
	names := map[Role][]string{
		Gate: {Gate.dnsName(), Etcd.dnsName()}, // It may embed etcd.
		Node: {Node.dnsName()},
		Etcd: append([]string{Etcd.dnsName(), "localhost", "127.0.0.1", "::1"}, etcdHosts...),
	}
	secret := []byte(rand.Text() + "\n")
	for _, role := range roles {
		leaf, err := issue(template("Deskhand "+string(role), names[role]...), ca)
		if err != nil {
			return err
		}
		key, err := x509.MarshalPKCS8PrivateKey(leaf.PrivateKey)
		if err != nil {
			return err
		}
		files := map[string][]byte{CAFile: encode("CERTIFICATE", ca.Leaf.Raw), CertFile: encode("CERTIFICATE", leaf.Leaf.Raw), KeyFile: encode("PRIVATE KEY", key)}
		if role == Node {
			files[secretFile] = secret
		}
		if err := writeFiles(filepath.Join(dir, string(role)), files); err != nil {
			return err
		}
	}
	return nil
}

func template(subject string, hosts ...string) *x509.Certificate {
	cert := &x509.Certificate{
		Subject:   pkix.Name{CommonName: subject},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(lifetime), // Another machine's clock may be behind.
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			cert.IPAddresses = append(cert.IPAddresses, ip)
		} else {
			cert.DNSNames = append(cert.DNSNames, host)
		}
	}
	return cert
}

// issue signs cert by ca, or by its own new key if ca is nil.
func issue(cert *x509.Certificate, ca *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: cert, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, cert, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Leaf: leaf, PrivateKey: key}, err
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func writeFiles(dir string, files map[string][]byte) error {
	err := os.MkdirAll(dir, 0o700)
	for name, content := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
	}
	return err
}

// Identity is one role's certificate.
type Identity struct {
	// Dir holds its files.
	Dir string
	// Secret is the nodes' key for hashing what may hold typed text. Neither the gate nor etcd has it.
	Secret []byte

	cert  tls.Certificate
	roots *x509.CertPool
}

// Load reads a role's folder. dir is that folder, or the one that Write was given.
func Load(dir string, role Role) (*Identity, error) {
	if dir == "" {
		return nil, errors.New("a fleet needs certificates; make them with 'engine fleet certs'")
	}
	if _, err := os.Stat(filepath.Join(dir, string(role), CertFile)); err == nil {
		dir = filepath.Join(dir, string(role))
	}
	id := &Identity{Dir: dir, roots: x509.NewCertPool()}
	if err := id.read(role); err != nil {
		return nil, fmt.Errorf("the %s's certificates in %s: %w; 'engine fleet certs' makes a folder named %s", role, dir, err, role)
	}
	return id, nil
}

func (id *Identity) read(role Role) error {
	ca, err := os.ReadFile(filepath.Join(id.Dir, CAFile))
	if err != nil {
		return err
	}
	id.roots.AppendCertsFromPEM(ca)
	if id.cert, err = tls.LoadX509KeyPair(filepath.Join(id.Dir, CertFile), filepath.Join(id.Dir, KeyFile)); err != nil {
		return err
	}
	if err := id.verify(id.cert.Leaf, role); err != nil || role != Node {
		return err
	}
	secret, err := os.ReadFile(filepath.Join(id.Dir, secretFile))
	// An editor's line ending or byte order mark must not set this node's keys apart from the others'.
	if id.Secret = []byte(strings.Trim(string(secret), "\ufeff \t\r\n")); err == nil && len(id.Secret) < 16 {
		return fmt.Errorf("the file %q is too short", secretFile)
	}
	return err
}

func (id *Identity) verify(cert *x509.Certificate, role Role) error {
	_, err := cert.Verify(x509.VerifyOptions{Roots: id.roots, DNSName: role.dnsName()})
	return err
}

// TLS configures either end of a connection to a holder of the role peer.
func (id *Identity) TLS(peer Role) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{id.cert}, ClientAuth: tls.RequireAnyClientCert,
		InsecureSkipVerify: true, // The stock check goes by address. VerifyConnection checks the chain and the role.
		VerifyConnection: func(state tls.ConnectionState) error {
			if err := id.verify(state.PeerCertificates[0], peer); err != nil {
				return fmt.Errorf("the peer's certificate is not that of this fleet's %s: %w", peer, err)
			}
			return nil
		},
	}
}
