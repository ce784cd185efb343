package lsp

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/assist"
)

// document is a buffer of the editor's. It is replaced, and never changed.
type document struct {
	uri     string
	path    string // empty if it is no file
	version protocol.Integer
	text    []byte
}

// workspace is what the editor has open.
type workspace struct {
	changed chan struct{} // holds a token while something has changed since the checker looked

	mu  sync.Mutex
	now snapshot
}

// snapshot is the workspace at one moment.
type snapshot struct {
	Options
	folders   []string
	documents map[string]*document // by URI
	edited    *document            // last, if any
	roots     *sync.Map            // each file's project, by its path, since the disk last changed
	parsed    *sync.Map            // each project's *lang.Parsed, by its root
}

func newWorkspace(options Options) *workspace {
	return &workspace{changed: make(chan struct{}, 1), now: snapshot{Options: options, documents: map[string]*document{}, roots: new(sync.Map), parsed: new(sync.Map)}}
}

func (w *workspace) snapshot() snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.now
}

// update changes a copy, since the checker may be reading the last one.
func (w *workspace) update(change func(*snapshot)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now.documents, w.now.folders = maps.Clone(w.now.documents), slices.Clone(w.now.folders)
	change(&w.now)
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *workspace) put(uri string, version protocol.Integer, text string) {
	w.update(func(s *snapshot) {
		s.edited = &document{uri, pathOf(uri), version, []byte(text)}
		s.documents[uri] = s.edited
	})
}

func (w *workspace) open(p *protocol.DidOpenTextDocumentParams) {
	w.put(p.TextDocument.URI, p.TextDocument.Version, p.TextDocument.Text)
}

// change takes whole texts, as the server has asked for.
func (w *workspace) change(p *protocol.DidChangeTextDocumentParams) {
	for _, change := range p.ContentChanges {
		if whole, ok := change.(protocol.TextDocumentContentChangeEventWhole); ok {
			w.put(p.TextDocument.URI, p.TextDocument.Version, whole.Text)
		}
	}
}

func (w *workspace) close(p *protocol.DidCloseTextDocumentParams) {
	w.update(func(s *snapshot) {
		delete(s.documents, p.TextDocument.URI)
		s.edited = nil
	})
}

func (w *workspace) reread() { w.update(func(s *snapshot) { s.roots = new(sync.Map) }) }

func (w *workspace) changeFolders(p *protocol.DidChangeWorkspaceFoldersParams) {
	w.update(func(s *snapshot) {
		for _, folder := range p.Event.Removed {
			s.folders = slices.DeleteFunc(s.folders, func(path string) bool { return path == pathOf(folder.URI) })
		}
		for _, folder := range p.Event.Added {
			s.folders = append(s.folders, pathOf(folder.URI))
		}
		s.roots = new(sync.Map)
	})
}

// nameIn returns what a project calls a file, or "" if no path leads from the one to the other.
func nameIn(root, path string) string {
	name, _ := filepath.Rel(root, path)
	return filepath.ToSlash(name)
}

func (s snapshot) project(root string) *assist.Project {
	parsed, _ := s.parsed.LoadOrStore(root, new(lang.Parsed))
	p := &assist.Project{Dir: root, Buffers: lang.Files{}, Environment: s.Environment, LookupEnv: s.LookupEnv, Parsed: parsed.(*lang.Parsed)}
	for _, d := range s.documents {
		if name := nameIn(root, d.path); name != "" {
			p.Buffers[name] = d.text
		}
	}
	return p
}

// rootOf returns the outermost project that reads a file, so that a module is seen as its users see it. Failing any, it is the file's folder.
func (s snapshot) rootOf(path string) string {
	if root, known := s.roots.Load(path); known {
		return root.(string)
	}
	root := filepath.Dir(path)
	for dir, inner := root, ""; dir != inner; dir, inner = filepath.Dir(dir), dir {
		if _, err := os.Stat(filepath.Join(dir, lang.ModuleMarker)); (err == nil || slices.Contains(s.folders, dir)) && s.reads(dir, path) {
			root = dir
		}
	}
	s.roots.Store(path, root)
	return root
}

func (s snapshot) reads(root, path string) (reads bool) {
	var err error
	defer survive(&err) // the check will report it
	m, err := s.project(root).Load()
	if err == nil {
		_, reads = m.Sources[nameIn(root, path)]
	}
	return reads
}

// documentAt returns the buffer of a file, if it has one.
func (s snapshot) documentAt(path string) *document {
	for _, d := range s.documents {
		if d.path == path {
			return d
		}
	}
	return nil
}

// uriOf spells a file's URI as the editor does, if it has it open.
func (s snapshot) uriOf(path string) string {
	if d := s.documentAt(path); d != nil {
		return d.uri
	}
	return fileURI(path)
}
