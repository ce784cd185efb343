package messages

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/partita-etl/partita/apply/probe"
	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

// probed returns why the one connection of a project cannot be opened, or "".
func probed(t *testing.T, dir, url, password string) string {
	t.Helper()
	harness.Write(t, dir, "password", password)
	harness.Write(t, dir, "main.hcl", fmt.Sprintf("connection \"broker\" {\nurl = %q\npassword = secret(\"file:password\")\n}\n", url))
	module, options := harness.Load(t, os.DirFS(dir))
	options.Dir = dir
	results, _, err := probe.Check(t.Context(), module, options, nil, time.Minute)
	harness.Must(t, err)
	return results[0].Error
}

// selfSigned writes cert.pem and key.pem for this machine, and returns a server's settings that ask clients for the same.
func selfSigned(t *testing.T, dir string) *tls.Config {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	harness.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	harness.Must(t, err)
	public, pool := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), x509.NewCertPool()
	harness.Write(t, dir, "cert.pem", string(public))
	harness.Write(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	pool.AppendCertsFromPEM(public)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert}
}

func TestKafkaWithSASLAndTLS(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			p := project(t, "CONNECTION", "kafka", "id = int64", toTopic+`format = "json"`, toTopic+`format = "json"`)
			jobs := p.Read("main.hcl")
			k := brokers.NewKafka(t, 1, kfake.TLS(selfSigned(t, p.Dir)), kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "etl", "sesame"))
			url := "kafka://etl@" + strings.Join(k.ListenAddrs(), ",") + "?cert_file=cert.pem&key_file=key.pem&sasl=" + mechanism
			contains(t, probed(t, p.Dir, url, "sesame"), "unknown authority")
			if url += "&ca_file=cert.pem"; probed(t, p.Dir, url, "wrong") == "" {
				t.Error("a wrong password was let in")
			}
			harness.Equal(t, "", probed(t, p.Dir, url, "sesame"))

			p.Write("main.hcl", strings.Replace(jobs, "CONNECTION", strings.Replace(p.Read("main.hcl"), "broker", "kafka", 1), 1))
			p.Write("in.csv", "1\n")
			p.Succeeds("write")
			p.Succeeds("read")
			harness.Equal(t, "1\n", p.Read("out.csv"))
		})
	}
}

func TestAQueuesBrokerWithTLS(t *testing.T) {
	t.Parallel()
	url, dir, password := harness.Server(t, "PARTITA_TEST_AMQP_TLS"), t.TempDir(), os.Getenv("PARTITA_TEST_PASSWORD")
	untrusted, _, _ := strings.Cut(url, "?")
	harness.Equal(t, "", probed(t, dir, url+"&vhost=/", password))
	contains(t, probed(t, dir, untrusted+"?tls=verify", password), "unknown authority")
	contains(t, probed(t, dir, url, "wrong"), "auth")
}
