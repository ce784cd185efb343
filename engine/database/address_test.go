package database

import (
	"net"
	"strings"
	"testing"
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
