package probe

import (
	"context"
	"errors"

	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

func databaseSchemes() (schemes []string) {
	for _, dialect := range database.Dialects {
		schemes = append(schemes, dialect.Schemes...)
	}
	return schemes
}

func checkDatabase(ctx context.Context, server *lang.Server, vault *secret.Vault, diags *diag.List) error {
	e := stage.EndpointOf(server, server.URL.At, diags)
	if diags.HasErrors() {
		return nil
	}
	conn, err := e.Open(ctx, vault)
	if err != nil {
		return errors.Unwrap(err) // the rest names the connection
	}
	defer conn.Close()
	_, err = conn.Columns(ctx, e.Receipts)
	return err
}

func checkMail(ctx context.Context, server *lang.Server, vault *secret.Vault, diags *diag.List) error {
	address := sequence.MailServer(server, server.URL.At, diags)
	if diags.HasErrors() {
		return nil
	}
	return (&deliver.Courier{Vault: vault}).GreetMailServer(ctx, address, server)
}
