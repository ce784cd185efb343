package conformance

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/partita-etl/partita/tests/services"
)

func TestREST(t *testing.T) {
	t.Parallel()
	Run(t, Connector{Open: func(t *testing.T, via func(string) string) Place {
		server := httptest.NewServer(&services.Collection{PageRows: 1500})
		t.Cleanup(server.Close)
		return Place{
			Connection: fmt.Sprintf("url = %q", "http://"+via(server.Listener.Addr().String())), Kind: "rest",
			Source: "rows = \"data\"\npaging = \"cursor\"\nnext = \"/meta/next_cursor\"",
			Target: func(string) string { return "rows_per_request = 7\nidempotent = true" },
		}
	}})
}
