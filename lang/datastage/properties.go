package datastage

import (
	"slices"
	"strconv"
	"strings"
)

// Property is a setting. One that repeats, as a key does, may have settings of its own.
type Property struct {
	Name, Value string
	Inner       Properties
}

// Properties is settings in their order.
type Properties []Property

// Key returns what the formats' spellings of a name have in common: asc\desc and asc-desc are both ascdesc.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= 'A' && r <= 'Z':
			return r - 'A' + 'a'
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			return r
		}
		return -1
	}, name)
}

// Is reports whether the property has a name, in any spelling.
func (p *Property) Is(name string) bool {
	plain := func(s string) (byte, string) {
		for i := range len(s) {
			if c := s[i] | 0x20; c >= 'a' && c <= 'z' || s[i] >= '0' && s[i] <= '9' {
				return c, s[i+1:]
			}
		}
		return 0, ""
	}
	for own := p.Name; ; {
		var a, b byte
		a, own = plain(own)
		if b, name = plain(name); a != b || a == 0 {
			return a == b
		}
	}
}

// Blank reports whether the property says nothing. A flag that is off is a space.
func (p *Property) Blank() bool { return strings.TrimSpace(p.Value) == "" && len(p.Inner) == 0 }

// On reports whether the property is neither blank, zero nor false.
func (p *Property) On() bool { return !p.Blank() && p.Value != "0" && p.Value != "false" }

// All returns the properties of a name that are not blank.
func (ps Properties) All(name string) (found Properties) {
	for i := range ps {
		if ps[i].Is(name) && !ps[i].Blank() {
			found = append(found, ps[i])
		}
	}
	return found
}

// Get returns the value of the first of some names that has one.
func (ps Properties) Get(names ...string) string {
	for _, name := range names {
		for i := range ps {
			if ps[i].Is(name) && !ps[i].Blank() {
				return ps[i].Value
			}
		}
	}
	return ""
}

// Inner returns the properties of a name that stand inside any of these.
func (ps Properties) Inner(name string) (found Properties) {
	for _, p := range ps {
		found = append(found, p.Inner.All(name)...)
	}
	return found
}

// Has reports whether there is a property of a name, even a blank one.
func (ps Properties) Has(name string) bool {
	return slices.ContainsFunc(ps, func(p Property) bool { return p.Is(name) })
}

// On reports whether a flag is.
func (ps Properties) On(names ...string) bool { return (&Property{Value: ps.Get(names...)}).On() }

// Number returns a property's value, or 0.
func (ps Properties) Number(names ...string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(ps.Get(names...)))
	return n
}

// Values returns those of the properties.
func (ps Properties) Values() (values []string) {
	for _, p := range ps {
		values = append(values, p.Value)
	}
	return values
}

// deepest bounds the nesting of whatever is read.
const deepest = 200

// with adds a property as the classic formats store it: it may be a packed tree, or a connector's XML document.
func (ps Properties) with(name, value string) Properties {
	switch {
	case name == "XMLProperties":
		return append(ps, connectorProperties(value)...)
	case strings.HasPrefix(value, "/Connection/") || strings.HasPrefix(value, "/Usage/"): // it only points into that document
		return ps
	case !strings.HasPrefix(value, "\x02\x02"):
		return append(ps, Property{Name: name, Value: value})
	}
	for entry := range strings.SplitSeq(value, "\x01") {
		rest := strings.TrimLeft(entry, "\x03")
		depth, parts, level := len(entry)-len(rest), strings.Split(rest, "\x02"), &ps
		for ; depth > 1 && depth < deepest && len(*level) > 0; depth-- {
			level = &(*level)[len(*level)-1].Inner
		}
		if depth > 0 && len(parts) > 1 {
			*level = append(*level, Property{Name: parts[0], Value: parts[1]})
		}
	}
	return ps
}

// Unreadable names the property that stands for a connector's document which is not XML.
const Unreadable = "UnreadableProperties"

// connectorProperties names each value by its path within the document's Connection or Usage, as Cloud Pak does.
func connectorProperties(document string) (ps Properties) {
	if strings.TrimSpace(document) == "" {
		return nil
	}
	root, err := parseXML(document)
	if err != nil {
		return Properties{{Name: Unreadable, Value: err.Error()}}
	}
	var add func(e *element, path string)
	add = func(e *element, path string) {
		if text := strings.TrimSpace(e.text); text != "" {
			if e.attribute("type") == "protectedstring" && !IsReference(text) {
				text = Removed
			}
			ps = append(ps, Property{Name: path, Value: text})
		}
		for _, child := range e.children {
			add(child, path+"/"+child.name)
		}
	}
	for _, section := range root.children {
		for _, e := range section.children {
			if section.name != "Common" && e.name != "Java" {
				add(e, e.name)
			}
		}
	}
	return ps
}

// The marks between a set's value files, and between the values of one.
const (
	valueMark    = "\ufffd"
	subvalueMark = "\ufffc"
)

// unescape reads \\, \" and \(HEX) and, with marks, \V and \S.
func unescape(text string, marks bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if plain.WriteString(before); !found {
			return plain.String()
		}
		next, length := `\`, 0
		switch digits, _, closed := strings.Cut(after[:min(len(after), len("(10FFFF)"))], ")"); {
		case after == "":
		case after[0] == '\\' || after[0] == '"':
			next, length = after[:1], 1
		case marks && after[0] == 'V':
			next, length = valueMark, 1
		case marks && after[0] == 'S':
			next, length = subvalueMark, 1
		case after[0] == '(' && closed:
			if code, err := strconv.ParseInt(digits[1:], 16, 32); err == nil {
				next, length = string(rune(code)), len(digits)+1
			}
		}
		plain.WriteString(next)
		text = after[length:]
	}
}

// valueFiles reads a set's packed values.
func valueFiles(packed string) (files []ValueFile) {
	for file := range strings.SplitSeq(packed, valueMark) {
		parts := strings.Split(file, subvalueMark)
		found := ValueFile{Name: parts[0]}
		for _, pair := range parts[1:] {
			name, value, _ := strings.Cut(pair, "=")
			found.Values = append(found.Values, Property{Name: name, Value: value})
		}
		if found.Name != "" {
			files = append(files, found)
		}
	}
	return files
}
