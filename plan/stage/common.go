package stage

import (
	"cmp"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// Described is embedded by every spec.
type Described struct {
	Select      lang.Names `hcl:"select" doc:"Narrows and orders the columns that the stage hands on."`
	Partitions  lang.Count `hcl:"partitions" doc:"Holds the stage, and what is fused with it, to at most so many partitions."`
	NodePool    lang.Text  `hcl:"node_pool" doc:"Does the same, with the number of nodes that this pool has in the [configuration file](applying.md#apt_config_file), if there is one. On a [cluster](cluster.md#node-pools), its tasks go to that pool's workers."`
	Waivers     []Waiver   `hcl:"waive" doc:"Accepts the warning with this code on this stage."`
	Description lang.Text  `hcl:"description" doc:"Free text."`
}

type describedSpec interface{ described() *Described }

func (d *Described) described() *Described { return d }

// checkPool reports a pool that the configuration file lacks.
func (s *Stage) checkPool(d *Described) {
	if config, pool := s.job.Nodes, d.NodePool; config != nil && pool.OK() && !pool.Unknown && config.Count(pool.Value) == 0 {
		s.diags().Error(diag.UnknownReference, pool.At, "%s has no node pool %q", config.Path, pool.Value).WithFix("Add it to a node's pools, or remove node_pool.").Suggest(pool.Value, config.PoolNames())
	}
}

// MaxPartitions returns the most partitions that the stage may run on, or 0 for any number.
// The limit of a container's use holds for all its stages.
func (s *Stage) MaxPartitions() (most int) {
	if s.inside != nil {
		most = s.inside.stage.MaxPartitions()
	}
	spec, ok := s.Spec.(describedSpec)
	if !ok {
		return most
	}
	limit := func(n int) { most = min(cmp.Or(n, most), cmp.Or(most, n)) }
	d := spec.described()
	if limit(max(d.Partitions.Value, 0)); d.NodePool.Set {
		limit(s.job.Nodes.Count(d.NodePool.Value))
	}
	return most
}

// NodePool returns the one that the stage names, or else the use of its container.
func (s *Stage) NodePool() string {
	if spec, ok := s.Spec.(describedSpec); ok && spec.described().NodePool.Set {
		return spec.described().NodePool.Value
	} else if s.inside != nil {
		return s.inside.stage.NodePool()
	}
	return ""
}

// OneInput is embedded by the spec of a stage with one input.
type OneInput struct {
	Input     lang.LinkRef     `hcl:"input,required" doc:"The link to read, such as source.NAME or stage.NAME."`
	Partition lang.Partitioner `hcl:"partition" doc:"How the input is partitioned."`
}

// Sortable is embedded by the spec of a stage whose input can be sorted.
type Sortable struct {
	Sort lang.SortKeys `hcl:"sort" doc:"Orders each partition of the input."`
}

// Rejecting is embedded by the spec of a stage that can refuse a row.
type Rejecting struct {
	OnReject   lang.Choice `hcl:"on_reject" choices:"fail drop" doc:"What a refused row does where nothing reads .rejects. It fails the job unless this says otherwise."`
	MaxRejects lang.Limit  `hcl:"max_rejects" doc:"The most rows that may be refused before the job fails."`
}
