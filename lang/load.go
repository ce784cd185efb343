// Package lang reads a folder of HCL into a module, and evaluates everything
// that is known before a row moves. All that it returns has a source range.
package lang

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/remote"
)

// ModuleMarker makes a subfolder a module of its own.
const ModuleMarker = "partita.hcl"

// Load reads the module at the root of a file system, and those that it brings in. It fetches nothing.
func Load(root fs.FS) (*Module, error) { return Reading{}.Load(root) }

// Reading is how a project is read.
type Reading struct {
	Tests    bool    // with its test files
	Prefix   string  // for its files' names
	Replaced Files   // in place of some of its own
	Parsed   *Parsed // optional
}

// Load is the package's Load, in this way.
func (r Reading) Load(root fs.FS) (*Module, error) {
	lock, unreadable := remote.ReadLock(root)
	return load(root, r, func(source remote.Source) (string, error) {
		if unreadable != nil {
			return "", unreadable
		}
		return lock.Folder(root, source)
	})
}

// Reload reads the project again in another way, and parses only what it has not parsed before.
func (m *Module) Reload(r Reading) (*Module, error) {
	r.Parsed = m.reading.Parsed
	return r.Load(m.tree)
}

func load(root fs.FS, reading Reading, locate func(remote.Source) (string, error)) (*Module, error) {
	reading.Parsed = cmp.Or(reading.Parsed, new(Parsed))
	m := &Module{Sources: map[string][]byte{}, Syntax: map[string]diag.List{}, place: place{folder: "."}, reading: reading, tree: root}
	if err := m.addFolder(root, ".", ""); err != nil {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("cannot read %s: %w", failed.Path, failed.Err)
		}
		return nil, fmt.Errorf("cannot read the project: %w", err)
	}
	m.checkEnvironments()
	m.Loaded = []*Module{m}
	(&loader{files: root, locate: locate, project: m}).loadImports(m)
	return m, nil
}

// RootAbove returns the nearest folder above another that has a module's marker, or "".
func RootAbove(dir string) string {
	for above := filepath.Dir(dir); above != dir; dir, above = above, filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, ModuleMarker)); err == nil {
			return above
		}
	}
	return ""
}

// addFolder adds the files of a folder and its subfolders, under names that start with prefix.
func (m *Module) addFolder(root fs.FS, folder, prefix string) error {
	var found []*parsedFile
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	err := fs.WalkDir(root, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == folder:
			return nil
		case entry.IsDir():
			if _, err := fs.Stat(root, path.Join(name, ModuleMarker)); err == nil || strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
		case path.Ext(name) == ".hcl" && !strings.HasPrefix(entry.Name(), ".") && (m.reading.Tests || !strings.HasSuffix(name, TestSuffix)):
			source, err := fs.ReadFile(root, name)
			if other, replaced := m.reading.Replaced[name]; replaced {
				source = other
			}
			f := &parsedFile{name: m.reading.Prefix + path.Join(prefix, name), source: source}
			found = append(found, f)
			parsing.Go(func() error {
				f.body, f.problems = m.reading.Parsed.Parse(f.name, source)
				return nil
			})
			return err
		}
		return nil
	})
	if err = cmp.Or(parsing.Wait(), err); err != nil {
		return err
	}
	for _, f := range found {
		m.addFile(root, folder, f)
	}
	return nil
}

var topLevelBlocks = []string{"environment", "parameter_set", "connection", "schema", "job", "sequence", "container", "function", "module"}

func (m *Module) addFile(root fs.FS, folder string, f *parsedFile) {
	name, source, body := f.name, f.source, f.body
	m.Sources[name], m.files = source, append(m.files, name)
	var syntax diag.List
	if addSyntax(&syntax, f.problems, source) {
		m.Syntax[name] = syntax
		// A lost environment would change which values every job gets.
		if bytes.Contains(source, []byte("environment")) {
			m.Global.Add(syntax)
		}
	}
	for _, attribute := range body.Attributes {
		m.Stray.Error(diag.UnknownAttribute, attribute.NameRange, "%s stands outside any block", attribute.Name).
			WithFix("Move it into a block; a shared value belongs in a parameter_set.")
	}
	m.addNamedFiles(root, folder, body)
	for _, block := range body.Blocks {
		m.addBlock(block)
	}
}

func (m *Module) addBlock(block *hclsyntax.Block) {
	diags := &m.Stray
	if diag.Nearest(block.Type, topLevelBlocks[:1]) != "" {
		diags = &m.Global
	}
	switch {
	case block.Type == "test" && strings.HasSuffix(block.TypeRange.Filename, TestSuffix):
		m.tests = append(m.tests, block)
		return
	case block.Type == "test":
		diags.Error(diag.UnknownBlock, block.TypeRange, "a test stands in a file whose name ends in %s", TestSuffix).WithFix("Move it there.")
		return
	case !slices.Contains(topLevelBlocks, block.Type):
		known := topLevelBlocks
		if strings.HasSuffix(block.TypeRange.Filename, TestSuffix) {
			known = append([]string{"test"}, known...)
		}
		diags.Error(diag.UnknownBlock, block.TypeRange, "there is no %q block", block.Type).SuggestAmong(block.Type, blockOptions(known...))
		return
	}
	head, ok := headOf(block, diags, "NAME")
	if !ok {
		return
	}
	definition := Definition{Block: head, Whole: block.Range()}
	if slices.Contains([]string{"environment", "parameter_set", "module"}, block.Type) {
		m.settings = append(m.settings, definition.Whole)
	}
	switch block.Type {
	case "environment":
		m.Environments.add(newEnvironment(m, definition, block.Body), block.Type)
	case "parameter_set":
		m.ParameterSets.add(newParameterSet(m, definition, block.Body), block.Type)
	case "schema":
		m.Schemas.add(newSchema(m, definition, block.Body), block.Type)
	case "container":
		m.Containers.add(newContainer(m, definition, block.Body), block.Type)
	case "function":
		m.Functions.add(newFunction(m, definition, block.Body), block.Type)
	case "module":
		m.Imports.add(newImport(m, definition, block.Body), block.Type)
	case "connection":
		m.Connections.add(&Connection{Definition: definition, body: block.Body}, block.Type)
	case "sequence":
		m.Sequences.add(newSequence(m, definition, block.Body), block.Type)
	default:
		m.Jobs.add(newJob(m, definition, block.Body), block.Type)
	}
}
