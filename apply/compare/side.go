package compare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/infer"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// Input is one of the two things that are compared.
type Input struct {
	Name     string             // a file, a set's descriptor, or connection.NAME.TABLE
	Settings map[string]string  // of its source
	Database *database.Endpoint // for a table
}

// ConnectionOf returns the connection and the table that an input's name has, if it is of that form. A query needs no table.
func ConnectionOf(name string) (connection, table string, ok bool) {
	rest, ok := strings.CutPrefix(name, "connection.")
	connection, table, _ = strings.Cut(rest, ".")
	return connection, table, ok
}

// side is an input that is ready to be read.
type side struct {
	Input
	reader   *tabular.Standalone // nil if it has nothing in it
	names    []string
	types    []schema.Type // a string where nothing more is known
	named    bool
	doubtful bool // its header may be a row
	unread   []string
	close    func()
}

func open(ctx context.Context, in Input, vault *secret.Vault) (s *side, err error) {
	s = &side{Input: in, named: true, close: func() {}}
	s.Settings = maps.Clone(in.Settings)
	names := s.take("columns")
	switch extension := stage.ExtensionOf(in.Name); {
	case in.Database != nil:
		err = s.openTable(ctx, vault)
	case s.Settings["format"] == "dataset" || s.Settings["format"] == "" && (extension == ".ds" || extension == ".fs"):
		err = s.openSet(vault.Root)
	default:
		err = s.openFile(ctx, vault.Root)
	}
	if err != nil || s.reader == nil {
		return s, err
	}
	for _, f := range s.reader.Fields {
		s.names = append(s.names, f.Heading())
	}
	if names == "" {
		return s, nil
	}
	stated := strings.Split(names, ",")
	if len(stated) != len(s.names) || len(slices.Compact(slices.Sorted(slices.Values(stated)))) != len(stated) {
		return s, fmt.Errorf("%s has %d columns, so columns= takes so many different names", in.Name, len(s.names))
	}
	s.names, s.named = stated, true
	return s, nil
}

// take returns a setting that is not the source's own, and removes it.
func (s *side) take(name string) string {
	defer delete(s.Settings, name)
	return s.Settings[name]
}

func (s *side) refuseSettings(noun string) error {
	if names := slices.Sorted(maps.Keys(s.Settings)); len(names) > 0 {
		return fmt.Errorf("%s is %s, which takes no %s; give a setting to one side with --set-a or --set-b", s.Name, noun, names[0])
	}
	return nil
}

func (s *side) openFile(ctx context.Context, root string) error {
	options := infer.Options{Dir: root}
	for text := range strings.FieldsFuncSeq(s.take("widths"), func(r rune) bool { return r == ',' }) {
		width, err := strconv.Atoi(text)
		if options.Widths = append(options.Widths, width); err != nil {
			return errors.New("widths= takes numbers, with commas between")
		}
	}
	options.Settings = s.Settings
	opened, err := infer.Open(ctx, s.Name, options)
	if err != nil {
		return err
	}
	s.reader, s.named, s.doubtful, s.unread = opened.Standalone, opened.Named, opened.Doubtful, opened.Unread
	for _, t := range opened.Types {
		s.types = append(s.types, t.Type)
	}
	return nil
}

func (s *side) openSet(root string) error {
	s.take("format")
	if err := s.refuseSettings("a set"); err != nil {
		return err
	}
	set, err := dataset.Open(s.Name, files.Resolve(root, s.Name))
	if err != nil {
		return err
	}
	s.reader, s.close = set.Reader(tabular.Alone(s.Name, set.Fields())), set.Close
	for _, f := range s.reader.Fields {
		s.types = append(s.types, f.Type)
	}
	return nil
}

// openTable reads values as the text that they cross as, so that none is refused for its type.
func (s *side) openTable(ctx context.Context, vault *secret.Vault) error {
	var selection database.Selection
	_, table, _ := ConnectionOf(s.Name)
	if query := s.take("query"); query == "" == (table == "") {
		return fmt.Errorf("%s needs either a table, as connection.NAME.TABLE, or a setting query=SQL", s.Name)
	} else if query != "" {
		selection.Query = database.Statement{{Text: strings.TrimRight(query, "; \t\r\n")}}
	} else {
		selection.Table, selection.Exact = s.Database.ParseName(table), strings.Contains(table, `"`)
	}
	if err := s.refuseSettings("in a database"); err != nil {
		return err
	}
	session := database.NewSession(*s.Database, vault)
	s.close = session.Close
	columns, err := selection.Describe(ctx, session)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", s.Name, err)
	}
	for _, c := range columns {
		read := schema.Of(schema.String)
		if c.Type.Kind == schema.Binary {
			read = schema.Of(schema.Binary)
		}
		selection.Fields, s.types = append(selection.Fields, schema.Field{Name: c.Name, Type: read.OrNull(true)}), append(s.types, c.Type)
	}
	source := &database.Source{Source: *tabular.Alone(s.Name, selection.Fields), Selection: selection}
	s.reader = source.ReadBy(source, &database.Reading{Session: session})
	return nil
}
