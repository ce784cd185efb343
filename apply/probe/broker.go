package probe

import (
	"context"

	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
)

func brokerKind(form broker.Form, ping func(context.Context, broker.Endpoint, *secret.Vault) error) kind {
	return kind{form.Schemes, func(ctx context.Context, server *lang.Server, vault *secret.Vault, diags *diag.List) error {
		e := stage.BrokerOf(server, form, server.URL.At, diags)
		if diags.HasErrors() {
			return nil
		}
		return broker.Cause(ping(ctx, e, vault))
	}}
}
