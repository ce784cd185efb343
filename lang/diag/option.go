package diag

import "github.com/hashicorp/hcl/v2"

// Cursor is a name that nothing has. An editor writes it in some place, and learns from the refusal what may stand there.
const Cursor = "partita_cursor"

// Option is something that may stand in the place of a mistake.
type Option struct {
	Name        string
	Kind        OptionKind
	Detail, Doc string    // a type or a signature; Markdown
	At          hcl.Range // where it is defined, if that is in the source
	Labels      []string  // of a block
	ColumnID    int
}

// OptionKind is what an option names.
type OptionKind uint8

// The kinds, with the likeliest to be wanted first.
const (
	Word OptionKind = iota
	Column
	Link // with no name, it stands for them all, since later stages have not been derived yet
	Reference
	Attribute
	Block
	Function
)

// Words returns options that are only names.
func Words[T ~string](names ...T) []Option {
	options := make([]Option, len(names))
	for i, name := range names {
		options[i].Name = string(name)
	}
	return options
}

// Names returns those of some options.
func Names(options []Option) []string {
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = o.Name
	}
	return names
}

// Offer says what may stand in the mistake's place, and changes nothing that is printed.
func (d *Diagnostic) Offer(options ...Option) *Diagnostic {
	d.Options = options
	return d
}

// SuggestAmong is Suggest, with all that is known of each name.
func (d *Diagnostic) SuggestAmong(wrong string, options []Option) *Diagnostic {
	return d.Offer(options...).Suggest(wrong, Names(options))
}

// AtCursor answers the Cursor where no refusal would.
func (l *List) AtCursor(at hcl.Range, options ...Option) {
	l.Error(UnknownReference, at, "this is none of %v", Names(options)).Offer(options...)
}
