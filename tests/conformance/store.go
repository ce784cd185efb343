package conformance

import (
	"fmt"
	"testing"

	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/tests/harness"
)

// Store returns the connector of a file store. Each place is a file in a folder with a random name.
// Its connections can be cut only if its URL has a port.
func Store(t *testing.T, e store.Endpoint) Connector {
	return Connector{
		Modes: []string{"append", "overwrite", "create"}, Local: harness.NewStore(t, e).Server() == "", Rows: 220_000,
		Open: func(t *testing.T, via func(string) string) Place {
			return Place{
				Connection: harness.NewStore(t, e).Via(via).Attributes(), Kind: "file", Source: `path = "day/rows.csv"`,
				Target: func(mode string) string { return fmt.Sprintf("path = \"day/rows.csv\"\nmode = %q", mode) },
			}
		},
	}
}
