package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
)

// Header is what the plans of a job and of a sequence share.
type Header struct {
	Module     *lang.Module
	Definition *lang.Job
	Options    Options
	Parameters []*lang.Binding
	Needed     []*lang.Binding    // those that must have values: in a run with bound stages, only those that are read
	Batch      *lang.Batch        // if it has one
	Ledger     *database.Endpoint // if the environment states one
}

// NewHeader is called once all that a scope's job or sequence uses has been decoded.
func NewHeader(m *lang.Module, job *lang.Job, scope *lang.Scope, options Options, diags *diag.List) Header {
	h := Header{Module: cmp.Or(job.Module, m), Definition: job, Options: options, Batch: scope.Batch(diags)}
	if !options.Unrecorded {
		h.Ledger = Ledger(scope, diags)
	}
	h.Parameters = scope.Bindings()
	if h.Needed = h.Parameters; len(options.Bound) > 0 {
		h.Needed = scope.UsedBindings()
	}
	if options.Complete {
		RequireValues(h.Needed, diags)
	}
	return h
}

// Hide has a vault redact the values of the parameters that are named like secrets.
func (h *Header) Hide(vault *secret.Vault) {
	for _, b := range h.Parameters {
		if b.Secret() && b.Known() {
			vault.Hide(b.Value.Text)
		}
	}
}

// Ledger returns the one that a scope's environment states, if any.
func Ledger(scope *lang.Scope, diags *diag.List) *database.Endpoint {
	server := scope.Ledger(diags)
	if server == nil {
		return nil
	}
	e := stage.EndpointOf(server, server.URL.At, diags)
	if dialect := e.Dialect(); dialect != nil && !dialect.HoldsLedger() {
		diags.Error(diag.InvalidValue, server.URL.At, "the ledger cannot be kept in %s", dialect.Name).WithFix("Keep it in PostgreSQL or SQLite.")
	}
	return &e
}

// Settle puts diagnostics in their final form.
func (o Options) Settle(m *lang.Module, diags diag.List) diag.List {
	if slices.ContainsFunc(diags, func(d *diag.Diagnostic) bool {
		return d.Code == diag.UnknownReference || d.Code == diag.UnknownFunction
	}) {
		diags.Add(m.AllSyntax()) // what is missing may be in a file that could not be read
	}
	return diags.Settled(o.Strict || o.Environment.Strict.Value && !o.Lenient)
}

// In returns the options for another version of the project, with its environment of the same name.
func (o Options) In(m *lang.Module) Options {
	own, _ := m.Environments.Find(o.Environment.Name)
	o.Environment = cmp.Or(own, &lang.Environment{})
	return o
}

// For returns the options for one of several jobs and sequences, without the values that are only for the others' parameters.
func (o Options) For(job *lang.Job, among []*lang.Job) Options {
	o.Set = maps.Clone(o.Set)
	maps.DeleteFunc(o.Set, func(name, _ string) bool {
		takes := func(j *lang.Job) bool {
			return slices.ContainsFunc(j.Parameters, func(p lang.Parameter) bool { return p.Name == name })
		}
		return !takes(job) && slices.ContainsFunc(among, takes)
	})
	return o
}

// RequireValues reports each parameter that has none.
func RequireValues(bindings []*lang.Binding, diags *diag.List) {
	for _, b := range bindings {
		if !b.Missing() {
			continue
		}
		d := diags.Error(diag.MissingParameter, b.Parameter.Head, "the parameter %s has no value", b.Name).WithFix("Pass --set %s=VALUE, or give it a default.", b.Name)
		if b.UnsetEnv != "" {
			d.WithFix("Set the environment variable %s, or pass --set %s=VALUE.", b.UnsetEnv, b.Name)
		}
	}
}
