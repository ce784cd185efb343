package expr

import "github.com/partita-etl/partita/schema"

func factFunctions() []*Function {
	partitionFact := func(name, doc, example string, read func(Facts) int) *Function {
		return &Function{
			Name: name, Doc: doc, Example: example, Gives: "true", ReadsPartition: true,
			bind: gives(schema.Of(schema.Int32), func(c *call) {
				c.out.Fill(c.out.Len(), schema.IntValue(int64(read(c.evaluator.Facts))))
			}),
		}
	}
	return []*Function{
		partitionFact("partition_number", "The row's partition, from 0. It raises `partition-dependent`.",
			"partition_number() < partition_count()", func(f Facts) int { return f.Partition }),
		partitionFact("partition_count", "The number of partitions. It raises `partition-dependent`.",
			"partition_count() >= 1", func(f Facts) int { return f.Partitions }),
	}
}
