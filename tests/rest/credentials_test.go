package rest

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/probe"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/tests/harness"
)

const (
	secretValue = "s3cr3t/+="
	theSecret   = `secret("file:secret")`
)

func withSecret(p *harness.Project) *harness.Project {
	p.Write("secret", secretValue)
	return p
}

// ways has each connection's settings, and how a request shows them.
var ways = map[string]func(*http.Request) bool{
	"user = \"ann\"\npassword = " + theSecret: func(r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		return user == "ann" && password == secretValue
	},
	"api_key = " + theSecret:                              func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+secretValue },
	"api_key_header = \"X-Key\"\napi_key = " + theSecret:  func(r *http.Request) bool { return r.Header.Get("X-Key") == secretValue },
	"api_key_parameter = \"key\"\napi_key = " + theSecret: func(r *http.Request) bool { return fmt.Sprint(r.URL.Query()["key"]) == "["+secretValue+"]" },
}

func TestCredentialsGoToTheirOwnHostAlone(t *testing.T) {
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host was asked for %s", r.URL) })
	for connection, signed := range ways {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch path := r.URL.Path; {
			case !signed(r):
				w.WriteHeader(http.StatusUnauthorized)
			case path == "/moved":
				http.Redirect(w, r, "/rows?"+r.URL.RawQuery, http.StatusFound)
			case path == "/away":
				http.Redirect(w, r, other, http.StatusTemporaryRedirect)
			case path == "/circle":
				http.Redirect(w, r, path, http.StatusFound)
			case path == "/quoted":
				http.Error(w, r.URL.RawQuery+r.Header.Get("Authorization")+r.Header.Get("X-Key"), http.StatusBadRequest)
			case path == "/linked":
				w.Header().Set("Link", "<"+strings.TrimPrefix(other, "http:")+"/?"+r.URL.RawQuery+">; rel=next")
				fallthrough
			default:
				say(w, `[{"id":1}]`)
			}
		})
		at := func(path string) *harness.Project {
			return withSecret(reader(t, url, connection, fmt.Sprintf("path = %q\npaging = \"link\"\nheaders = { X-Own = %s }", path, theSecret)))
		}
		at("moved").Succeeds("read")
		at("circle").Fails("redirected over 10 times", "read")
		for path, want := range map[string]string{"away": "alone", "linked": "alone", "quoted": "***"} {
			if _, err := at(path).Apply("read"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") || strings.Contains(err.Error(), "YW5u") {
				t.Errorf("%s, at %s: %v", connection, path, err)
			}
		}
		p := at("")
		harness.Equal(t, "", check(p))
		p.Write("secret", "wrong")
		harness.Equal(t, true, strings.Contains(check(p), "401"))
	}
}

// check returns what partita connections finds wrong.
func check(p *harness.Project) string {
	module, options := harness.Load(p.TB, lang.Folder(p.Dir))
	options.Dir = p.Dir
	results, _, err := probe.Check(p.Context(), module, options, nil, time.Minute)
	harness.Must(p.TB, err)
	return results[0].Error
}

func TestATokenIsKeptUntilItIsRefused(t *testing.T) {
	var issued, asked atomic.Int64
	tokens := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.FormValue("client_secret") != secretValue || r.FormValue("scope") != "a b" || r.FormValue("grant_type") != "client_credentials" {
			http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
			return
		}
		say(w, `{"access_token":"token-%d","token_type":"bearer","expires_in":3600}`, issued.Add(1))
	})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch n := asked.Add(1); {
		case r.Header.Get("Authorization") != fmt.Sprint("Bearer token-", min(n/3+1, 2)):
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		case n < 6:
			say(w, `[{"id":%d}]`, n)
		default:
			say(w, `[]`)
		}
	})
	p := withSecret(reader(t, url, fmt.Sprintf("user = \"app\"\npassword = %s\ntoken_url = %q\nscopes = [\"a\", \"b\"]", theSecret, tokens), `paging = "page"`))
	p.Succeeds("read")
	harness.Equal(t, "1,\n2,\n4,\n5,\n", p.Read("out.csv"))
	harness.Equal(t, 2, issued.Load())
	p.Fails("Bearer ***", "read")
	p.Write("secret", "wrong")
	p.Fails("invalid_client", "read")
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { say(w, `[{"id":1}]`) }))
	server.Config.ErrorLog, server.EnableHTTP2 = log.New(io.Discard, "", 0), true
	server.StartTLS()
	t.Cleanup(server.Close)
	reader(t, server.URL, "", "").Fails("certificate", "read")
	p := reader(t, server.URL, `ca_file = "ca.pem"`, "")
	p.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Succeeds("read")
}
