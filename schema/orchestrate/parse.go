// Package orchestrate reads DataStage's schema files.
package orchestrate

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// token is a word, a string without its quotes, or one mark. The zero text is the end of the file.
type token struct {
	text     string
	isString bool
	line     int
}

func (t token) is(text string) bool { return !t.isString && strings.EqualFold(t.text, text) }

func (t token) isWord() bool { return !t.isString && t.text != "" && !strings.Contains(marks, t.text) }

func (t token) String() string {
	if t.is("") {
		return "the end of the file"
	}
	return strconv.Quote(t.text[:min(len(t.text), 40)])
}

func (t token) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: "+format, append([]any{t.line}, args...)...)
}

const marks = `{}()[],;:='"`

var tokenPattern = lazy.Regexp(`(?s)\s+|//[^\r\n]*|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w$#.-]+|.`)

func tokenize(source string) (tokens []token) {
	line := 1
	for _, text := range tokenPattern().FindAllString(strings.TrimPrefix(source, "\ufeff"), -1) {
		switch {
		case strings.TrimSpace(text) == "" || strings.HasPrefix(text, "//"):
		case len(text) > 1 && (text[0] == '\'' || text[0] == '"'):
			tokens = append(tokens, token{unescape(text[1 : len(text)-1]), true, line})
		default:
			tokens = append(tokens, token{text, false, line})
		}
		line += strings.Count(text, "\n")
	}
	return append(tokens, token{line: line})
}

// unescape reads C's escapes. A backslash before anything else stands for that.
func unescape(inner string) string {
	var plain []byte
	for inner != "" {
		r, isRune, rest, err := strconv.UnquoteChar(inner, 0)
		switch {
		case err != nil && inner[1] == '0':
			plain, inner = append(plain, 0), inner[2:]
		case err != nil:
			plain, inner = append(plain, inner[1]), inner[2:]
		case isRune:
			plain, inner = append(plain, string(r)...), rest
		default:
			plain, inner = append(plain, byte(r)), rest
		}
	}
	return string(plain)
}

// property is a key and its value, which is zero if it has none.
type property struct {
	key, value token
	inner      []property // where the value is a list in braces
}

type field struct {
	schema.Field
	at         token
	properties []property
}

type parser struct {
	tokens []token
	nested bool // in a property's braces
}

func (p *parser) peek(n int) token { return p.tokens[min(n, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) skip(text string) bool {
	found := p.peek(0).is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) error {
	if !p.skip(text) {
		return p.peek(0).errorf("%s is expected, not %s", token{text: text}, p.peek(0))
	}
	return nil
}

func (p *parser) atField() bool {
	return p.peek(0).isWord() && (p.peek(1).is(":") || p.peek(1).is("["))
}

// Parse reads a file in either spelling: with its fields in parentheses after the record's properties, or inside their braces.
func Parse(source string) ([]schema.Field, schema.RecordFormat, error) {
	p := &parser{tokens: tokenize(source)}
	properties, fields, err := p.record()
	if err != nil {
		return nil, schema.RecordFormat{}, err
	}
	return settle(properties, fields)
}

func (p *parser) record() (properties []property, fields []field, err error) {
	if err := p.expect("record"); err != nil {
		return nil, nil, err
	}
	nullable, closing := p.nullability(false), ")"
	if p.skip("{") {
		if properties, err = p.properties(); err != nil {
			return nil, nil, err
		}
		if !p.skip("}") {
			closing = "}"
		}
	}
	if closing == ")" {
		err = p.expect("(")
	}
	for err == nil && (len(fields) == 0 || !p.skip(closing)) {
		var f field
		if f, err = p.field(nullable); err == nil && !p.peek(0).is(closing) {
			err = p.expect(";")
		}
		if fields = append(fields, f); len(fields) > schema.MaxColumns {
			err = f.at.errorf("there are over %d fields, the limit", schema.MaxColumns)
		}
	}
	if p.skip(";"); err == nil {
		err = p.expect("")
	}
	return properties, fields, err
}

func (p *parser) nullability(usual bool) bool {
	if p.peek(0).is("not") && p.peek(1).is("nullable") {
		p.tokens = p.tokens[2:]
		return false
	}
	return p.skip("nullable") || usual
}

// properties reads up to a closing brace or a field.
func (p *parser) properties() (all []property, err error) {
	for p.peek(0).isWord() && !p.atField() {
		found := property{key: p.next()}
		equals := p.skip("=")
		if value := p.peek(0); value.isString || value.isWord() && !p.atField() {
			found.value = p.next()
		} else if equals && !p.nested && p.skip("{") {
			p.nested = true
			found.inner, err = p.properties()
			if p.nested = false; err != nil || !p.skip("}") {
				return nil, found.key.errorf("the property %s is not supported", found.key.text)
			}
		} else if equals {
			return nil, value.errorf("%s lacks its value", found.key.text)
		}
		if all = append(all, found); !p.skip(",") {
			p.skip(";")
		}
	}
	return all, nil
}

func (p *parser) field(nullable bool) (f field, err error) {
	if f.at = p.next(); !f.at.isWord() {
		return f, f.at.errorf("a field's name is expected, not %s", f.at)
	}
	if f.Name = f.at.text; p.peek(0).is("[") {
		return f, f.at.errorf("%s is a vector, which is not supported; list its elements as fields", f.Name)
	}
	if err := p.expect(":"); err != nil {
		return f, err
	}
	nullable = p.nullability(nullable)
	if f.Type, err = p.fieldType(); err != nil {
		return f, err
	}
	if f.Type.Nullable = nullable; !p.skip("{") {
		return f, nil
	}
	if f.properties, err = p.properties(); err != nil {
		return f, err
	}
	return f, p.expect("}")
}
