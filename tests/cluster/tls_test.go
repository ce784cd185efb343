package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

// gateway stands before Temporal as a hosted one does: it speaks TLS, and wants a client's certificate and an API key.
func gateway(t *testing.T, temporal, key string) *httptest.Server {
	proxy, plain := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: temporal}), &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.ErrorLog = plain, log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+key {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set("Grpc-Status", "16")
		w.Header().Set("Grpc-Message", "refused "+r.Header.Get("Authorization"))
	}))
	server.EnableHTTP2, server.TLS, server.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, proxy.ErrorLog
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestTemporalIsReachedByTLSWithAKey(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, 0)
	server := gateway(t, f.Address, "Rightmarker")
	f.Address = server.Listener.Addr().String()
	p := newProject(t, sales, "")
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	harness.Must(t, err)
	p.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	p.Write("right", "Rightmarker\n")
	p.Write("wrong", "Wrongmarker\n")
	const trusting, known = `ca_file = "cert.pem"`, "certificate = \"cert.pem\"\nprivate_key = secret(\"file:key.pem\")"
	with := func(key string, settings ...string) *fleet.Running {
		p.Write("environment.hcl", f.Environment("", append(settings, smallTasks, fmt.Sprintf(`api_key = secret("file:%s")`, key))...))
		return submit(p, "totals")
	}
	with("right", known).Fails(t, "cannot reach Temporal", "unknown authority")
	with("right", trusting).Fails(t, "cannot reach Temporal")
	refused := with("wrong", trusting, known)
	if refused.Fails(t, "cannot reach Temporal", "refused Bearer"); strings.Contains(refused.Err.String(), "marker") {
		t.Errorf("the key is shown: %s", &refused.Err)
	}
	in := func(name string) string { return filepath.Join(p.Dir, name) }
	worker := f.AddWorker("--api-key", "file:"+in("right"), "--ca-file", in("cert.pem"), "--certificate", in("cert.pem"), "--private-key", "file:"+in("key.pem"))
	with("right", trusting, known).Succeeds(t)
	harness.Equal(t, totalsOnce, p.Read("totals.csv"))
	f.Kill(worker)
}
