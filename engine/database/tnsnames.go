package database

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/partita-etl/partita/engine/files"
)

// mostIncluded is how deep Oracle follows IFILE.
const mostIncluded = 3

// lookUpAlias returns an alias's descriptor from the tnsnames.ora of a folder or, with none, of the one that Oracle's own clients use.
func lookUpAlias(root, folder, alias string) (string, error) {
	if folder = cmp.Or(folder, os.Getenv("TNS_ADMIN")); folder == "" && os.Getenv("ORACLE_HOME") != "" {
		folder = filepath.Join(os.Getenv("ORACLE_HOME"), "network", "admin")
	} else if folder == "" {
		return "", errors.New("nothing says where tnsnames.ora is; set TNS_ADMIN, or add tns_admin=FOLDER to the URL")
	}
	path, descriptors := filepath.Join(files.Resolve(root, folder), "tnsnames.ora"), map[string]string{}
	if err := readTNSNames(path, mostIncluded, descriptors); err != nil {
		return "", err
	}
	if descriptor, found := descriptors[strings.ToUpper(alias)]; found {
		return descriptor, nil
	}
	return "", fmt.Errorf("%s has no alias %s; write it with its domain, if it has one", path, alias)
}

// readTNSNames adds a file's descriptors by their aliases. The last of an alias wins.
func readTNSNames(path string, depth int, descriptors map[string]string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, files.Cause(err))
	}
	entries, err := parseTNSNames(string(content))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, entry := range entries {
		if !strings.EqualFold(entry.names, "ifile") {
			for name := range strings.SplitSeq(entry.names, ",") {
				descriptors[strings.ToUpper(strings.TrimSpace(name))] = entry.value
			}
		} else if depth == 0 {
			return fmt.Errorf("%s: IFILE is nested over %d deep", path, mostIncluded)
		} else if err := readTNSNames(files.Resolve(filepath.Dir(path), strings.Trim(entry.value, `"`)), depth-1, descriptors); err != nil {
			return err
		}
	}
	return nil
}

// tnsEntry is NAME, NAME = VALUE. A value is either in brackets, and then has no spaces outside its quotes, or the rest of its line.
type tnsEntry struct{ names, value string }

// tnsParser takes a file a byte at a time.
type tnsParser struct {
	entries         []tnsEntry
	names, value    []byte
	named           bool // the equals sign has come
	quoted, comment bool
	depth           int
}

func parseTNSNames(text string) ([]tnsEntry, error) {
	var p tnsParser
	line := 1
	for _, c := range []byte(strings.TrimPrefix(text, "\ufeff") + "\n") {
		if !p.take(c) {
			return nil, fmt.Errorf("line %d has a bracket that belongs to no alias", line)
		}
		if c == '\n' {
			line++
		}
	}
	if names := strings.TrimSpace(string(p.names)); p.named || names != "" {
		return nil, fmt.Errorf("the entry of %.60s does not end", names)
	}
	return p.entries, nil
}

func (p *tnsParser) take(c byte) (fits bool) {
	p.comment = c != '\n' && (p.comment || c == '#' && !p.quoted)
	switch blank := c <= ' '; {
	case p.comment:
	case !p.named && c == '=':
		p.named = true
	case !p.named:
		p.names = append(p.names, c)
		return c != '(' && c != ')'
	case len(p.value) > 0 && p.value[0] != '(':
		if p.value = append(p.value, c); c == '\n' {
			p.end()
		}
	case !blank || p.quoted:
		p.value = append(p.value, c)
		p.nest(c)
	}
	return true
}

func (p *tnsParser) nest(c byte) {
	switch {
	case c == '"' && p.depth > 0:
		p.quoted = !p.quoted
	case p.quoted:
	case c == '(':
		p.depth++
	case c == ')' && p.depth > 0:
		if p.depth--; p.depth == 0 {
			p.end()
		}
	}
}

func (p *tnsParser) end() {
	*p = tnsParser{entries: append(p.entries, tnsEntry{strings.TrimSpace(string(p.names)), strings.TrimSpace(string(p.value))})}
}
