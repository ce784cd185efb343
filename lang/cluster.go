package lang

import (
	"math"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
)

// Cluster is an environment's cluster block.
type Cluster struct {
	Address     Text   `hcl:"address,required" doc:"Temporal's, as HOST:PORT."`
	Namespace   Text   `hcl:"namespace" doc:"In Temporal; \"default\" by default."`
	TaskQueue   Text   `hcl:"task_queue" doc:"That the workers serve; \"partita\" by default."`
	APIKey      Secret `hcl:"api_key" doc:"For Temporal, as secret(\"env:NAME\") or secret(\"file:PATH\")."`
	TLS         Flag   `hcl:"tls" doc:"True by default, unless the address is this machine's and nothing else asks for it."`
	CAFile      Text   `hcl:"ca_file" doc:"The certificates to check Temporal's against, in place of the system's."`
	Certificate Text   `hcl:"certificate" doc:"A file with the client's own, for mutual TLS."`
	PrivateKey  Secret `hcl:"private_key" doc:"That certificate's."`

	Exchange         Text     `hcl:"exchange" doc:"Where rows pass between tasks: an [s3:// URL](stores.md), or a folder that all the workers share. By default it is .partita/exchange."`
	ExchangePassword Secret   `hcl:"exchange_password" doc:"The secret half of the access key whose id is the URL's user."`
	Folder           Text     `hcl:"folder" doc:"Where the workers have the project's data, as a whole path. By default that is the project's own folder, which they must then share."`
	TaskSize         Size     `hcl:"task_size" doc:"About the most input for one task; \"512MiB\" by default."`
	MaxTasks         Count    `hcl:"max_tasks" doc:"The most tasks of one fragment, which are then larger; 10,000 by default, and at most."`
	Broadcast        Size     `hcl:"broadcast" doc:"A join's later input is given whole to each task if its files are no larger; \"512MiB\" by default."`
	Timeout          Duration `hcl:"timeout" doc:"How long a worker may be silent before its work goes to another; \"30s\" by default."`
}

// Size is a number of bytes, written with its unit.
type Size struct {
	Attr
	Value int64
}

func (*Size) typeName() string { return "size" }

func (s *Size) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	v, ok := d.value(e, cty.String)
	if !ok || !v.IsKnown() {
		return ok
	}
	if size, err := humanize.ParseBytes(v.AsString()); err == nil && size > 0 && size < math.MaxInt64/2 {
		s.Value = int64(size)
		return true
	}
	d.Diags.Error(diag.InvalidValue, e.Range(), "%q is not a size", v.AsString()).WithFix(`Write one such as "256MiB" or "2GiB".`)
	return false
}

// Cluster returns the environment's cluster block, or nil if it has none or that is wrong.
func (s *Scope) Cluster(diags *diag.List) *Cluster {
	block := s.inputs.Environment.cluster
	if block == nil {
		return nil
	}
	c, before := &Cluster{}, len(*diags)
	(&Decoder{Scope: s.onlySets(), Diags: diags}).Decode(block.Body, block.DefRange(), c)
	refusePassword(c.Exchange, "exchange_password", diags)
	if len(*diags) > before {
		return nil
	}
	return c
}
