package probe

import (
	"context"

	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
)

func checkService(ctx context.Context, server *lang.Server, vault *secret.Vault, diags *diag.List) error {
	e := stage.ServiceEndpoint(server, server.URL.At, diags)
	if diags.HasErrors() {
		return nil
	}
	return e.Check(ctx, vault)
}
