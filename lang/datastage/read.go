package datastage

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/schema/lazy"
)

// The limits on what is read.
const (
	mostFileBytes    = 2 << 30
	mostMemberBytes  = 256 << 20
	mostArchiveBytes = 4 << 30 // unpacked
	mostMembers      = 200_000
)

var errNoExport = errors.New("this is not a DataStage export: neither DSX, XML, ISX nor Cloud Pak for Data")

// Read reads exports, each a file or a folder, which are told apart by their content. In a folder or an archive, whatever is no export is passed over.
func Read(paths ...string) (*Export, error) {
	all := &Export{}
	for _, name := range paths {
		found, err := readPath(name)
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		if err != nil {
			return nil, fmt.Errorf("cannot import %s: %w", name, err)
		}
		all.add(found)
	}
	return all.finished(), nil
}

// Parse is Read for one file's content.
func Parse(name string, content []byte) (*Export, error) {
	e, err := parse(name, content, true)
	if err != nil {
		return nil, err
	}
	return e.finished(), nil
}

func (e *Export) finished() *Export {
	e.resolveCloud()
	e.removePasswords()
	return e
}

func readPath(name string) (*Export, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		content, err := member{name, info.Size(), func() (io.ReadCloser, error) { return os.Open(name) }}.read(mostFileBytes)
		if err != nil {
			return nil, err
		}
		return parse(filepath.Base(name), content, true)
	}
	var members []member
	folder := os.DirFS(name)
	err = fs.WalkDir(folder, ".", func(inner string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" {
			return cmp.Or(err, skipped(entry))
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() {
			members = append(members, member{inner, info.Size(), func() (io.ReadCloser, error) { return folder.Open(inner) }})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return readMembers(members, mostFileBytes, true)
}

func skipped(entry fs.DirEntry) error {
	if entry != nil && entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// member is a file, or one in a folder or an archive.
type member struct {
	name string
	size int64
	open func() (io.ReadCloser, error)
}

func (m member) read(limit int64) ([]byte, error) {
	if m.size > limit || m.size < 0 {
		return nil, fmt.Errorf("it has over %d MiB, the limit; export it in parts", limit>>20)
	}
	r, err := m.open()
	if err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, min(m.size, mostMemberBytes/16)+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(r, limit))
	return content.Bytes(), errors.Join(err, r.Close())
}

func readMembers(members []member, limit int64, archives bool) (*Export, error) {
	found, failures := make([]*Export, len(members)), make([]error, len(members))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range members {
		group.Go(func() error {
			content, err := m.read(limit)
			if err == nil {
				found[i], err = parse(m.name, content, archives)
			}
			if err != nil && !errors.Is(err, errNoExport) {
				failures[i] = fmt.Errorf("%s: %w", m.name, err)
			}
			return nil
		})
	}
	all := &Export{}
	if err := cmp.Or(group.Wait(), cmp.Or(failures...)); err != nil {
		return nil, err
	}
	for _, e := range found {
		if e != nil {
			all.add(e)
		}
	}
	if all.empty() {
		return nil, errNoExport
	}
	return all, nil
}

func readArchive(name string, content []byte) (*Export, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no member is ever written
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	var members []member
	var total uint64
	for _, f := range archive.File { // the library holds each to its stated size
		if f.FileInfo().IsDir() || path.Ext(f.Name) == ".bin" || strings.Contains(f.Name, "data_asset/") || strings.Contains(f.Name, "px_executables") {
			continue
		}
		if total += min(f.UncompressedSize64, mostArchiveBytes+1); total > mostArchiveBytes || len(members) == mostMembers {
			return nil, fmt.Errorf("the archive holds over %d GiB or %d files, the limit; export it in parts", mostArchiveBytes>>30, mostMembers)
		}
		members = append(members, member{f.Name, int64(f.UncompressedSize64), f.Open})
	}
	e, err := readMembers(members, mostMemberBytes, false)
	if err == nil {
		e.eachAsset(func(a *Asset) { a.Source = name })
	}
	return e, err
}

var (
	statedEncoding = lazy.Regexp(`(?:encoding=|CharacterSet )["']([\w-]+)`)
	firstElement   = lazy.Regexp(`<(?:[\w.]+:)?(\w+)[\s>/]`)
)

// decode reads UTF-8 as it is, since editors and git make it of any export, and anything else by its mark or as it states.
func decode(content []byte) string {
	if !utf8.Valid(content) {
		stated := append(statedEncoding().FindSubmatch(content[:min(len(content), 1024)]), nil, nil)[1]
		encoding, err := htmlindex.Get(string(stated))
		if err != nil || encoding == unicode.UTF8 { // as with DataStage's own ENGLISH
			encoding, _ = htmlindex.Get("cp1252")
		}
		content, _, _ = transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), content)
	}
	return strings.TrimPrefix(string(content), "\ufeff")
}

// parse reads a file in any of the formats. An archive in an archive is not opened.
func parse(name string, content []byte, archives bool) (*Export, error) {
	if bytes.HasPrefix(content, []byte("PK\x03\x04")) && archives {
		return readArchive(name, content)
	}
	e, err := &Export{}, errNoExport
	head := strings.TrimSpace(decode(content[:min(len(content), 4096)]))
	switch root := append(firstElement().FindStringSubmatch(head), "", "")[1]; {
	case strings.HasPrefix(head, "BEGIN HEADER") || strings.HasPrefix(head, "BEGIN DS"):
		err = readDSX(decode(content), e)
	case strings.HasPrefix(head, "{") || strings.HasPrefix(head, "["):
		err = readCloud(name, decode(content), e)
	case root == "DSExport":
		err = readXML(decode(content), e)
	case strings.HasPrefix(root, "DS") && strings.HasSuffix(root, "SDO"):
		err = readMember(decode(content), e)
	}
	e.eachAsset(func(a *Asset) { a.Source = name })
	return e, err
}

func (e *Export) eachAsset(visit func(*Asset)) {
	visitAll(e.Jobs, visit)
	visitAll(e.ParameterSets, visit)
	visitAll(e.Tables, visit)
	visitAll(e.Connections, visit)
	visitAll(e.Routines, visit)
}

func visitAll[T interface{ Identity() *Asset }](all []T, visit func(*Asset)) {
	for _, item := range all {
		visit(item.Identity())
	}
}
