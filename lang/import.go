package lang

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/remote"
	"github.com/partita-etl/partita/modules"
)

const (
	stdSource = "std"
	// StdFolder stands before the library's file names in diagnostics.
	StdFolder  = "<std>"
	maxModules = 256
)

// Import is a module block.
type Import struct {
	Definition
	Source      Text `hcl:"source,required" doc:"It is \"std\", a path that starts with ./ or ../, or a git URL."`
	Ref         Text `hcl:"ref" doc:"For a git URL: a tag, a branch or a commit."`
	Folder      Text `hcl:"folder" doc:"For a git URL: the module's folder in the repository."`
	Description Text `hcl:"description" doc:"Free text."`

	module *Module // nil if it could not be loaded
}

func newImport(m *Module, definition Definition, body *hclsyntax.Body) *Import {
	i := &Import{Definition: definition}
	m.constantDecoder(&i.Diagnostics).Decode(body, i.Head, i)
	if i.Source.OK() && remote.HasCredentials(i.Source.Value) {
		literalSecret(&i.Diagnostics, i.Source.At)
	}
	for _, d := range i.Diagnostics {
		if d.Code == diag.LiteralSecret {
			d.WithFix("Replace it, since it has been exposed, and let a git credential helper or an ssh key sign in.")
		}
	}
	return i
}

// place is where a module's files are.
type place struct {
	folder string // from the project's root
	// For a module that came from git: the repository, and the folder of its files.
	repository remote.Source
	root       string
}

// loader reads a project and the modules that it brings in, each once.
type loader struct {
	files   fs.FS
	locate  func(remote.Source) (folder string, err error)
	project *Module
}

func (l *loader) loadImports(m *Module) {
	for _, i := range m.Imports.All {
		if _, broken := m.Syntax[i.At.Filename]; broken || i.Diagnostics.HasErrors() {
			continue
		}
		if at, ok := l.placeOf(m, i); ok {
			i.module = l.module(at, i)
		}
	}
}

func (l *loader) placeOf(m *Module, i *Import) (place, bool) {
	source := i.Source.Value
	isPath := strings.HasPrefix(source+"/", "./") || strings.HasPrefix(source+"/", "../")
	switch {
	case remote.IsURL(source):
		return l.remotePlace(m, i)
	case source != stdSource && !isPath:
		i.wrong(i.Source.At, "this is not a module's source",
			`Write "std", a path that starts with ./ or ../, or a git URL: https://HOST/PATH, ssh://HOST/PATH, USER@HOST:PATH or file:///PATH.`)
	case i.Ref.Set || i.Folder.Set:
		i.wrong(i.Source.At, "ref and folder go only with a git URL", "Remove them.")
	case isPath:
		return m.pathPlace(i)
	default:
		return place{folder: StdFolder}, true
	}
	return place{}, false
}

func (i *Import) wrong(at hcl.Range, message, fix string) {
	i.Diagnostics.Error(diag.InvalidValue, at, "%s", message).Fix = fix
}

func (m *Module) pathPlace(i *Import) (place, bool) {
	at := m.place
	at.folder = path.Join(at.folder, i.Source.Value)
	switch {
	case at.root != "" && (!strings.HasPrefix(at.folder+"/", at.root+"/") || strings.Contains(at.folder, `\`)):
		i.wrong(i.Source.At, "this path leads out of the repository, to files that the lock does not pin", "Use a path inside it, or a git URL.")
	case slices.ContainsFunc(m.files, func(name string) bool { return strings.HasPrefix(name, at.folder+"/") }) && !strings.HasPrefix(m.folder+"/", at.folder+"/"):
		i.wrong(i.Source.At, "the files of "+at.folder+" are part of this module already", "Put a "+ModuleMarker+" in that folder, which may be empty.")
	default:
		return at, true
	}
	return place{}, false
}

func (l *loader) remotePlace(m *Module, i *Import) (place, bool) {
	source := remote.Source{URL: i.Source.Value, Ref: i.Ref.Value}
	switch {
	case !i.Ref.Set:
		i.Diagnostics.Error(diag.MissingAttribute, i.Head, "a git source needs a ref").WithFix(`Add a tag, a branch or a commit, as in ref = "v1.2.0".`)
	case !remote.IsRef(source.Ref):
		i.wrong(i.Ref.At, "this is not a tag, a branch or a commit", "Start with a letter or a digit, and use only those and . / + - _.")
	case i.Folder.Set && !filepath.IsLocal(i.Folder.Value):
		i.wrong(i.Folder.At, "this is not a folder inside the repository", `Write a path from its root, such as "etl/shared".`)
	case source.OnThisMachine() && m.root != "" && !m.repository.OnThisMachine():
		i.wrong(i.Source.At, "a module from a server cannot read a repository on this machine", "Use the repository's own URL.")
	default:
		root, err := l.locate(source)
		if err == nil {
			return place{path.Join(root, i.Folder.Value), source, root}, true
		}
		i.unavailable(source, err)
	}
	return place{}, false
}

func (i *Import) unavailable(source remote.Source, err error) {
	d := i.Diagnostics.Error(diag.ModuleUnavailable, i.Source.At, "%s cannot be used: %s", source, err)
	switch {
	case errors.Is(err, remote.ErrMismatch):
		d.Code = diag.ModuleMismatch
		d.WithFix("partita get restores a changed copy. If the repository itself has changed, review that, then run partita get --update.")
	case errors.Is(err, remote.ErrNotLocked):
		d.WithFix("Run partita get, and commit %s.", remote.LockFile)
	case errors.Is(err, remote.ErrNotCached):
		d.WithFix("Run partita get.")
	default:
		d.WithFix("Check the URL, the ref and %s, and that git can reach the repository without a prompt.", remote.LockFile)
	}
}

// module returns the module at a place, or nil if it reports an error.
func (l *loader) module(at place, i *Import) *Module {
	loaded := l.project.Loaded
	if n := slices.IndexFunc(loaded, func(m *Module) bool { return m.folder == at.folder }); n >= 0 {
		return loaded[n]
	}
	if len(loaded) > maxModules {
		i.Diagnostics.Error(diag.TooLarge, i.Source.At, "the project brings in more than %d modules", maxModules).WithFix("Merge some of them.")
		return nil
	}
	m := &Module{Sources: l.project.Sources, Syntax: l.project.Syntax, place: at, reading: Reading{Prefix: l.project.reading.Prefix, Replaced: l.project.reading.Replaced, Parsed: l.project.reading.Parsed}}
	files, folder, prefix := l.files, at.folder, ""
	if at.folder == StdFolder {
		files, folder, prefix, m.reading = modules.Std, ".", StdFolder, Reading{Parsed: m.reading.Parsed}
	}
	err := m.addFolder(files, folder, prefix)
	if err == nil && len(m.files) == 0 {
		err = errors.New(folder + " has no .hcl files")
	}
	if err != nil {
		i.Diagnostics.Error(diag.ModuleUnavailable, i.Source.At, "the module cannot be read: %s", err).
			WithFix("Check source and folder. A path starts at the root of the module that has this block.")
		return nil
	}
	l.project.Loaded = append(l.project.Loaded, m)
	l.loadImports(m)
	return m
}

// Editable reports whether the module's files are the project's own, or were brought in by a path.
func (m *Module) Editable() bool { return m.root == "" && m.folder != StdFolder }

// CheckImports reports every module block that is wrong, in the project and in all that it brings in.
func (m *Module) CheckImports(diags *diag.List) {
	for _, loaded := range m.Loaded {
		for _, i := range loaded.Imports.All {
			m.Reach(diags, &i.Definition)
		}
	}
}

// imported returns the module that module.NAME stands for, or nil if it reports an error.
func (m *Module) imported(name string, at hcl.Range, diags *diag.List) *Module {
	i, found := m.Imports.Find(name)
	if !found {
		d := diags.Error(diag.UnknownReference, at, "there is no module %q", name).WithFix("Bring it in: module %q { source = ... }", name)
		if d.Suggest(name, m.Imports.Names()); name == stdSource {
			d.WithFix(`Bring it in: module "std" { source = "std" }`)
		}
		return nil
	}
	if !m.Reach(diags, &i.Definition) {
		return nil
	}
	return i.module
}

// resolve finds what NOUN.NAME or module.MODULE.NAME stands for, and reports whether it can be used.
func resolve[T defined](m *Module, noun string, of func(*Module) *Definitions[T], parts []string, at hcl.Range, diags *diag.List) (none T, _ bool) {
	where := ""
	switch {
	case len(parts) == 3 && parts[0] == "module":
		if m, where = m.imported(parts[1], at, diags), " in the module "+parts[1]; m == nil {
			return none, false
		}
	case len(parts) != 2 || parts[0] != noun:
		diags.Error(diag.InvalidValue, at, "this must name a %s", noun).WithFix("Write %s.NAME or module.MODULE.NAME, without quotes.", noun).
			Offer(referenceOptions(m, noun+".", of)...)
		return none, false
	}
	name := parts[len(parts)-1]
	found, ok := of(m).Find(name)
	if !ok {
		diags.Error(diag.UnknownReference, at, "there is no %s %q%s", noun, name, where).WithFix("Define it: %s %q { ... }", noun, name).Suggest(name, of(m).Names())
		return none, false
	}
	return found, m.Reach(diags, found.definition())
}
