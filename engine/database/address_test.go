package database

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
)

func TestAWrongURLIsNamed(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://db/a?useSSL=false":        "there is no option useSSL",
		"mysql://db/a?tls=false":           "tls is one of verify, unverified, none",
		"mysql://db/a?tls=none&tls=verify": "needs one value",
		"mysql://db/a?tls=none&ca_file=c":  "ca_file would not be used",
		"mysql://db":                       "a host and a database",
		"sqlserver://db:70000/a":           "not a port",
		"sqlserver://db/a#b":               "%23",
		"oracle://db/service?sid=instance": "either a service or a sid",
	} {
		if err := (Endpoint{URL: url}).CheckURL(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func TestARedirectIsFollowedOnlyIfTheURLSaysSo(t *testing.T) {
	elsewhere, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = elsewhere.Close() }()
	for url, follows := range map[string]bool{"sqlserver://localhost/a": false, "sqlserver://localhost/a?redirects=follow": true} {
		a, err := parseSQLServer(url)
		must(t, err)
		line := a.newDialer(a.host)
		_, err = line.DialContext(t.Context(), "tcp", elsewhere.Addr().String())
		line.hangUp()
		same(t, follows, err == nil)
	}
}

// That much of each driver can be run with no server.
func TestAServerThatHangsUpOrSaysNothingFailsTheOpening(t *testing.T) {
	t.Setenv("SOME_PASSWORD", "p@ss/word?")
	for _, hangsUp := range []bool{true, false} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		must(t, err)
		reached := make(chan net.Conn, 16)
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				if reached <- conn; hangsUp {
					_ = conn.Close()
				}
			}
		}()
		for _, scheme := range []string{"mysql", "sqlserver", "oracle"} {
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				if conn := <-reached; !hangsUp {
					cancel()
					_, _ = io.Copy(io.Discard, conn)
					_ = conn.Close()
				}
			}()
			_, err := Endpoint{URL: scheme + "://etl@" + listener.Addr().String() + "/sales", Password: "env:SOME_PASSWORD"}.Open(ctx, &secret.Vault{})
			_, passing := errors.AsType[*fault.Passing](err)
			if cancel(); hangsUp && !passing || !hangsUp && !errors.Is(err, context.Canceled) {
				t.Errorf("%s gives %v", scheme, err)
			}
		}
		must(t, listener.Close())
	}
}
