package probe

import (
	"context"
	"errors"
	"strings"

	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
)

func checkStore(ctx context.Context, server *lang.Server, vault *secret.Vault, diags *diag.List) error {
	client := store.NewClient(stage.StoreEndpoint(server, server.URL.At, diags), vault, nil)
	defer client.Close()
	if diags.HasErrors() {
		return nil
	}
	if err := client.Ping(ctx); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), server.Name+": "))
	}
	return nil
}
