package parquet

import (
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// Described is one of a file's columns.
type Described struct {
	Name       string
	Type       schema.Type // that is nearest to the file's own
	Unreadable error
}

// Describe reads a file's footer.
func Describe(f *tabular.File) (columns []Described, _ error) {
	if err := f.Open(); err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := readFooter(f)
	if err != nil {
		return nil, err
	}
	for i := range t.columns {
		c := &t.columns[i]
		stored, _ := storageOf(&c.SchemaElement) // bind says what is wrong
		field := schema.Field{Type: stored.meaning.OrNull(c.optional())}
		switch field.Type.Kind {
		case schema.Null:
			field.Type = schema.Of(schema.String).OrNull(true)
		case schema.Decimal:
			field.Type = schema.DecimalOf(field.Type.Precision, field.Type.Scale).OrNull(c.optional())
		}
		_, err := bind(&field, c)
		columns = append(columns, Described{c.Name, field.Type, err})
	}
	return columns, nil
}
