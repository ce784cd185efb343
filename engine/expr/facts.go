package expr

import (
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

const partitionNumber = "partition_number"

// WithPartitionIn returns e with a column in the place of each partition_number().
func (e *Expr) WithPartitionIn(column vector.ID) *Expr {
	if !e.ReadsPartition() {
		return e
	}
	if e.Function != nil && e.Function.Name == partitionNumber {
		return ColumnOf(column, e.Type)
	}
	changed := *e
	changed.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		changed.Args[i] = arg.WithPartitionIn(column)
	}
	return &changed
}

func factFunctions() []*Function {
	fact := func(name, doc, example string, t schema.Type, read func(*Facts) schema.Value) *Function {
		return &Function{
			Name: name, Doc: doc, Example: example, Gives: "true", readsRun: true,
			bind: gives(t, func(c *call) { c.out.Fill(c.out.Len(), read(&c.evaluator.Facts)) }),
		}
	}
	partitionFact := func(name, doc, example string, read func(*Facts) int) *Function {
		f := fact(name, doc, example, int32Type, func(f *Facts) schema.Value { return schema.IntValue(int64(read(f))) })
		f.ReadsPartition = true
		return f
	}
	start := func(name, doc, example string, t schema.Type) *Function {
		part := temporalConversion(schema.Timestamp, t.Kind)
		return fact(name, doc, example, t, func(f *Facts) schema.Value { return schema.IntValue(part(f.Started)) })
	}
	return []*Function{
		fact("job_name", "The name of the job.", "job_name() != ''", stringType, func(f *Facts) schema.Value { return schema.Value{Text: f.Job} }),
		fact("stage_name", "The name of the stage.", "stage_name() != ''", stringType, func(f *Facts) schema.Value { return schema.Value{Text: f.Stage} }),
		fact("environment_name", "The name of the environment; empty in a project that has none.", "environment_name() != 'prod'", stringType,
			func(f *Facts) schema.Value { return schema.Value{Text: f.Environment} }),
		start("start_timestamp", "When the run began, in UTC. It is the same for every row and stage.", "start_timestamp() > '2000-01-01 00:00:00'", timestampType),
		start("start_date", "The date of `start_timestamp()`.", "start_date() == date(start_timestamp())", dateType),
		start("start_time", "The time of `start_timestamp()`.", "start_time() == time(start_timestamp())", timeType),
		partitionFact(partitionNumber, "The row's partition, from 0. It raises `partition-dependent`.",
			"partition_number() < partition_count()", func(f *Facts) int { return f.Partition }),
		partitionFact("partition_count", "The number of partitions. It raises `partition-dependent`.",
			"partition_count() >= 1", func(f *Facts) int { return f.Partitions }),
	}
}
