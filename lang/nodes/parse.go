package nodes

import (
	"fmt"
	"slices"
	"strings"
)

// parser reads words, quoted strings and braces. After its first error it finds only the end.
type parser struct {
	rest  string
	line  int
	token string // a string keeps its opening quote; empty at the end
	err   error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.line, fmt.Sprintf(format, args...))
	}
	p.rest, p.token = "", ""
}

func (p *parser) skip(n int) {
	p.line, p.rest = p.line+strings.Count(p.rest[:n], "\n"), p.rest[n:]
}

const blanks = " \t\r\n"

func (p *parser) advance() {
	for p.skip(len(p.rest) - len(strings.TrimLeft(p.rest, blanks))); strings.HasPrefix(p.rest, "/*"); p.skip(len(p.rest) - len(strings.TrimLeft(p.rest, blanks))) {
		end := strings.Index(p.rest[2:], "*/")
		if end < 0 {
			p.fail("a comment is never closed")
			return
		}
		p.skip(end + 4)
	}
	switch {
	case p.rest == "":
		p.token = ""
	case p.rest[0] == '"':
		end := 1 + strings.IndexAny(p.rest[1:], "\"\n")
		if end == 0 || p.rest[end] != '"' {
			p.fail("a quote is not closed on its line")
			return
		}
		p.token, p.rest = p.rest[:end], p.rest[end+1:]
	default:
		end := strings.IndexAny(p.rest, blanks+`{}"/`)
		if end < 0 {
			end = len(p.rest)
		}
		p.token, p.rest = p.rest[:max(end, 1)], p.rest[max(end, 1):]
	}
}

func (p *parser) accept(words ...string) bool {
	found := slices.Contains(words, strings.ToLower(p.token))
	if found {
		p.advance()
	}
	return found
}

func (p *parser) unexpected(wanted string) {
	if p.token == "" {
		p.fail("the file ends where %s should be", wanted)
	} else {
		p.fail("%.40q stands where %s should be", strings.TrimPrefix(p.token, `"`), wanted)
	}
}

func (p *parser) expect(word, wanted string) {
	if !p.accept(word) {
		p.unexpected(wanted)
	}
}

func (p *parser) atString() bool { return strings.HasPrefix(p.token, `"`) }

func (p *parser) quoted(wanted string) string {
	if !p.atString() {
		p.unexpected(wanted + " in quotes")
		return ""
	}
	defer p.advance()
	return p.token[1:]
}

func (p *parser) pools() (pools []string) {
	for p.atString() {
		pools = append(pools, p.quoted("a pool"))
	}
	return pools
}

func (p *parser) resource(n *Node) {
	kind := strings.ToLower(p.token)
	if kind == "" || strings.ContainsAny(kind, `{}"`) {
		p.unexpected("a kind of resource, such as disk or scratchdisk,")
	}
	p.advance()
	disk := Disk{Path: p.quoted("the resource's name")}
	if p.accept("{") {
		if p.accept("pools", "pool") {
			disk.Pools = p.pools()
		}
		p.expect("}", "pools or }")
	}
	switch kind {
	case "disk":
		n.Disks = append(n.Disks, disk)
	case "scratchdisk":
		if n.Scratch = append(n.Scratch, disk); disk.Path == "" {
			p.fail("a scratch disk has no path")
		}
	}
}

func (p *parser) node() (n Node) {
	n.Name = p.quoted("the node's name")
	p.expect("{", "{")
	for p.err == nil && !p.accept("}") {
		switch {
		case p.accept("fastname"):
			n.Host = p.quoted("the host's name")
		case p.accept("pools", "pool"):
			n.Pools = append(n.Pools, p.pools()...)
		case p.accept("resource"):
			p.resource(&n)
		default:
			p.unexpected("fastname, pools, resource or }")
		}
	}
	return n
}

// Parse reads a configuration file's text.
func Parse(text string) (*Config, error) {
	p, c := &parser{rest: strings.TrimPrefix(text, "\ufeff"), line: 1}, &Config{}
	p.advance()
	for p.expect("{", "{"); p.accept("node"); {
		if name := strings.TrimPrefix(p.token, `"`); slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Name == name }) {
			p.fail("there is a node %q already", name)
		} else if len(c.Nodes) == maxNodes {
			p.fail("there are over %d nodes, the limit", maxNodes)
		}
		c.Nodes = append(c.Nodes, p.node())
	}
	if p.expect("}", "node or }"); p.token != "" {
		p.unexpected("the end of the file")
	}
	if c.Count("") == 0 {
		p.fail(`no node is in the default pool, ""`)
	}
	if p.err != nil {
		return nil, p.err
	}
	return c, nil
}
