package parquet

import (
	"errors"
	"fmt"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// binding is where a file has a field, and how its values become the field's.
type binding struct {
	storage
	place    int // among the file's columns
	leaf     int
	optional bool
	natural  schema.Type // what the stored values are first read as
	assigned *expr.Expr  // the field's value, given the natural one as column 0
}

func bind(field *schema.Field, column *fileColumn) (b binding, err error) {
	if column.nested {
		return b, errors.New("it is nested: a list, a map or a structure; leave it out of the schema, or flatten it first")
	}
	if b.storage, err = storageOf(&column.SchemaElement); err != nil {
		return b, err
	}
	b.leaf, b.optional, b.natural = column.leaf, column.optional(), b.readAs(field.Type).OrNull(true)
	assignment, err := expr.Assign(expr.ColumnOf(0, b.natural), field.Type.OrNull(true))
	if err != nil {
		declared := b.meaning
		if declared.Kind == schema.Decimal {
			declared = schema.DecimalOf(declared.Precision, declared.Scale)
		}
		return b, fmt.Errorf("the file has %s, which is not read as %s; declare it as %s, and convert it in a transformer", b.storage, field.Type.Required(), declared)
	}
	b.assigned = assignment.Expr
	return b, nil
}

// readAs returns a type that holds whatever is stored, since a file may understate its values' sizes.
func (s storage) readAs(declared schema.Type) schema.Type {
	switch kind := s.meaning.Kind; {
	case kind == schema.Null, s.anyZone && declared.Kind == schema.TimestampTZ:
		return declared
	case kind == schema.Binary && declared.IsString():
		return schema.Of(schema.String)
	case kind == schema.String && declared.Kind == schema.Binary:
		return declared
	case kind == schema.Decimal:
		return schema.DecimalOf(schema.MaxPrecision, s.meaning.Scale)
	case s.meaning.IsInteger() && kind != schema.Uint64:
		return schema.Of(schema.Int64)
	}
	return s.meaning
}

// columnReader reads one field of every row of a batch.
type columnReader struct {
	tabular.Field
	chunk       chunkReader
	interpreter interpreter
	evaluator   *expr.Evaluator
	operand     vector.Batch
	values      vector.Vector
}

func (c *columnReader) use(b *binding) {
	if c.evaluator == nil || b.natural != c.interpreter.natural {
		c.evaluator, c.operand.Vectors = expr.NewEvaluator(b.assigned), []*vector.Vector{nil}
	}
	c.chunk.storage, c.chunk.optional = b.storage, b.optional
	c.interpreter.storage, c.interpreter.natural = b.storage, b.natural
}

func (c *columnReader) size() int {
	size := c.chunk.stored.Size() + c.interpreter.converted.Size()
	if c.evaluator != nil {
		size += c.evaluator.Size()
	}
	return size
}

// read makes c.values the next n rows, and refuses those that are no values of the field.
func (c *columnReader) read(n int, refuse func(c *columnReader, row int, problem *schema.Problem)) error {
	if err := c.chunk.read(n); err != nil {
		return err
	}
	c.operand.Rows, c.operand.Vectors[0] = n, c.interpreter.interpret(&c.chunk.stored, c.chunk.isASCII)
	for _, fault := range c.interpreter.faults {
		refuse(c, int(fault.Row), fault.Problem)
	}
	values, faults := c.evaluator.Evaluate(&c.operand)
	for _, fault := range faults {
		refuse(c, int(fault.Row), fault.Problem)
	}
	if c.values.Window(values, 0, n); c.Type.Nullable {
		return nil
	}
	for row, null := range c.values.Nulls {
		if null {
			refuse(c, row, schema.MissingValue)
		}
	}
	c.values.Nulls = nil
	return nil
}

func (c *columnReader) appendRefusal(dst []byte, row int, problem *schema.Problem) []byte {
	return text.AppendRefusal(dst, &c.Field.Field, c.interpreter.appendText(nil, row), problem)
}
