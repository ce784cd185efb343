package avro

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/twmb/avro"
)

// compiler turns a schema's tree into the functions that read its values.
type compiler struct {
	named map[string]*value // by full name
	err   error
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func (c *compiler) compile(n *avro.SchemaNode, namespace string) value {
	switch n.Type {
	case "null":
		return func(r *reader) { r.out = append(r.out, "null"...) }
	case "boolean":
		return readBool
	case "int":
		return number(n.LogicalType, intLogicals, (*reader).int)
	case "long":
		return number(n.LogicalType, longLogicals, (*reader).long)
	case "float":
		return func(r *reader) { r.float(4) }
	case "double":
		return func(r *reader) { r.float(8) }
	case "string":
		return (*reader).string
	case "bytes":
		return c.raw(n, (*reader).bytes)
	case "array":
		item := c.compile(n.Items, namespace)
		return func(r *reader) { r.items('[', ']', item) }
	case "map":
		return mapOf(c.compile(n.Values, namespace))
	case "union":
		return c.union(n, namespace)
	case "record", "error", "enum", "fixed":
		return c.define(n)
	}
	known := cmp.Or(c.named[fullName(n.Type, namespace)], c.named[n.Type])
	if known == nil {
		c.err = fmt.Errorf("the type %s is not defined", n.Type)
	}
	return func(r *reader) { (*known)(r) }
}

// define notes a type under its name first, since a record may hold itself.
func (c *compiler) define(n *avro.SchemaNode) value {
	name, defined := fullName(n.Name, n.Namespace), new(value)
	switch c.named[name] = defined; n.Type {
	case "enum":
		*defined = enumOf(n.Symbols)
	case "fixed":
		*defined = c.raw(n, func(r *reader) []byte { return r.take(int64(n.Size)) })
	default:
		*defined = c.record(n, name[:max(strings.LastIndex(name, "."), 0)])
	}
	return *defined
}

func (c *compiler) record(n *avro.SchemaNode, namespace string) value {
	leads, fields := make([]string, len(n.Fields)), make([]value, len(n.Fields))
	for i := range n.Fields {
		leads[i], fields[i] = strings.Repeat(",", min(i, 1))+quoted(n.Fields[i].Name)+":", c.compile(&n.Fields[i].Type, namespace)
	}
	return func(r *reader) {
		r.out = append(r.out, '{')
		r.depth++
		for i := 0; i < len(fields) && r.goesOn(); i++ {
			r.out = append(r.out, leads[i]...)
			fields[i](r)
		}
		r.depth--
		r.out = append(r.out, '}')
	}
}

func quoted(name string) string {
	text, _ := jsontext.AppendQuote(nil, []byte(name)) // it was read from JSON
	return string(text)
}

func (c *compiler) union(n *avro.SchemaNode, namespace string) value {
	branches := make([]value, len(n.Branches))
	for i := range n.Branches {
		branches[i] = c.compile(&n.Branches[i], namespace)
	}
	return func(r *reader) {
		if i := r.below(int64(len(branches))); r.problem == nil {
			branches[i](r)
		}
	}
}

func enumOf(symbols []string) value {
	texts := make([]string, len(symbols))
	for i, symbol := range symbols {
		texts[i] = quoted(symbol)
	}
	return func(r *reader) {
		if i := r.below(int64(len(texts))); r.problem == nil {
			r.out = append(r.out, texts[i]...)
		}
	}
}

func mapOf(item value) value {
	entry := func(r *reader) {
		r.string()
		r.out = append(r.out, ':')
		item(r)
	}
	return func(r *reader) { r.items('{', '}', entry) }
}

func readBool(r *reader) {
	if b := r.take(1); len(b) == 1 && b[0] <= 1 {
		r.out = strconv.AppendBool(r.out, b[0] == 1)
	} else {
		r.fail(outOfRange)
	}
}

// raw is for bytes and fixed.
func (c *compiler) raw(n *avro.SchemaNode, read func(*reader) []byte) value {
	switch {
	case n.LogicalType == "decimal" && n.Scale > maxScale:
		c.err = fmt.Errorf("a decimal has %d places, and the limit is %d", n.Scale, maxScale)
	case n.LogicalType == "decimal":
		return func(r *reader) { r.decimal(read(r), n.Scale) }
	case n.LogicalType == "uuid" && n.Size == len(uuid.UUID{}):
		return func(r *reader) {
			var id uuid.UUID
			copy(id[:], read(r))
			r.out = strconv.AppendQuote(r.out, id.String())
		}
	}
	return func(r *reader) { r.out = append(hex.AppendEncode(append(r.out, '"'), read(r)), '"') }
}

// logical is a number that counts so many to the second, from 1970 or from midnight.
type logical struct {
	perSecond int64 // 0 for days
	layout    string
}

const (
	ofDay = "15:04:05.999999999"
	local = "2006-01-02 " + ofDay
)

var (
	intLogicals  = map[string]logical{"date": {0, time.DateOnly}, "time-millis": {1e3, ofDay}}
	longLogicals = map[string]logical{
		"time-micros":      {1e6, ofDay},
		"timestamp-millis": {1e3, time.RFC3339Nano}, "timestamp-micros": {1e6, time.RFC3339Nano}, "timestamp-nanos": {1e9, time.RFC3339Nano},
		"local-timestamp-millis": {1e3, local}, "local-timestamp-micros": {1e6, local}, "local-timestamp-nanos": {1e9, local},
	}
)

func number(name string, logicals map[string]logical, read func(*reader) int64) value {
	const day = 24 * 60 * 60
	l, known := logicals[name]
	switch {
	case !known:
		return func(r *reader) { r.out = strconv.AppendInt(r.out, read(r), 10) }
	case l.perSecond == 0:
		return func(r *reader) { r.time(time.Unix(read(r)*day, 0), l.layout) }
	}
	return func(r *reader) {
		n := read(r)
		if l.layout == ofDay && (n < 0 || n >= day*l.perSecond) {
			r.fail(outOfRange)
		}
		r.time(time.Unix(n/l.perSecond, n%l.perSecond*(1e9/l.perSecond)), l.layout)
	}
}
