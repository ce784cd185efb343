package database

import (
	"slices"
	"testing"
)

func TestARemoteServerIsVerifiedUnlessTheURLSaysOtherwise(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for url, want := range map[string]bool{
		"postgres://db.example.com/a": true, "postgres://db.example.com/a?search_path=x": true, "postgres:///a?host=db.example.com": true,
		"postgres://db.example.com/a?sslmode=disable": false, "postgres://127.0.0.1/a": false,
	} {
		config, err := postgresConfig(Endpoint{URL: url}, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := config.TLSConfig != nil && !config.TLSConfig.InsecureSkipVerify && len(config.Fallbacks) == 0; got != want {
			t.Errorf("%s: verified is %t", url, got)
		}
	}
}

func TestParseName(t *testing.T) {
	for text, want := range map[string]Name{`a`: {"a"}, `a.B`: {"a", "B"}, `"a.b".c`: {"a.b", "c"}, `"a""b"`: {`a"b`}, `a.`: {"a", ""}} {
		if got := ParseName(text); !slices.Equal(got, want) {
			t.Errorf("%s gives %q", text, got)
		}
	}
}
