package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"strings"
	"testing/fstest"
)

// Commit is a project as its own repository has it at one commit. It reads a file when that is first opened.
type Commit struct {
	ID string

	cache   fs.FS // the project on disk, which has the fetched modules
	prefix  string
	listing fstest.MapFS
	unread  map[string]string // objects, by path

	reader   *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// Resolve returns the commit that a ref names in the repository around a folder.
func Resolve(ctx context.Context, dir, ref string) (string, error) {
	if _, err := git(ctx, dir, nil, "rev-parse", "--git-dir"); err != nil && strings.Contains(err.Error(), "not a git repository") {
		return "", errors.New("it is not in a git repository; run git init, and commit it")
	} else if err != nil {
		return "", err
	}
	id, err := git(ctx, dir, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil && ref == "HEAD" {
		return "", errors.New("nothing has been committed yet; commit the project first")
	} else if err != nil {
		return "", fmt.Errorf("the repository has no commit %q; if it is a shallow clone, run git fetch --unshallow", ref)
	}
	return strings.TrimSpace(string(id)), nil
}

// OpenCommit lists the files at a ref. Nothing is checked out.
func OpenCommit(ctx context.Context, dir string, onDisk fs.FS, ref string) (_ *Commit, err error) {
	c := &Commit{cache: onDisk, listing: fstest.MapFS{}, unread: map[string]string{}}
	if c.ID, err = Resolve(ctx, dir, ref); err != nil {
		return nil, err
	}
	prefix, err := git(ctx, dir, nil, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	entries, err := git(ctx, dir, nil, "ls-tree", "-r", "-z", "--full-tree", c.ID)
	if err != nil {
		return nil, err
	}
	c.prefix = path.Clean(strings.TrimSuffix(string(prefix), "\n"))
	c.listing[c.prefix] = &fstest.MapFile{Mode: fs.ModeDir} // the project may be newer than the commit
	for entry := range strings.SplitSeq(string(entries), "\x00") {
		if about, name, _ := strings.Cut(entry, "\t"); strings.Contains(about, " blob ") {
			c.listing[name], c.unread[name] = &fstest.MapFile{}, about
		}
	}
	c.reader = gitCommand(ctx, dir, "cat-file", "--batch")
	replies, err := c.reader.StdoutPipe()
	if err == nil {
		c.requests, err = c.reader.StdinPipe()
	}
	if c.replies = bufio.NewReader(replies); err == nil {
		err = c.reader.Start()
	}
	return c, err
}

// Open implements fs.FS, from the project's root.
func (c *Commit) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name, cacheFolder) {
		return c.cache.Open(name)
	}
	whole := path.Join(c.prefix, name)
	if about, unread := c.unread[whole]; unread {
		content, err := c.read(about)
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: name, Err: err}
		}
		c.listing[whole].Data = content
		delete(c.unread, whole)
	}
	return c.listing.Open(whole)
}

// read returns the content of an entry, which is its mode, type and object.
func (c *Commit) read(about string) ([]byte, error) {
	if !strings.HasPrefix(about, "100") {
		return nil, errors.New("it is a symbolic link, which is not followed in a commit")
	}
	var object string
	var size int
	if _, err := fmt.Fprintln(c.requests, strings.Fields(about)[2]); err != nil {
		return nil, err
	} else if _, err := fmt.Fscanf(c.replies, "%s blob %d\n", &object, &size); err != nil {
		return nil, fmt.Errorf("the repository lacks its content: %w", err)
	}
	content := make([]byte, size+1)
	_, err := io.ReadFull(c.replies, content)
	return content[:size], err
}

// Close ends the reading.
func (c *Commit) Close() {
	_ = c.requests.Close()
	_ = c.reader.Wait() // each read has been checked
}

// Fetcher returns one that fetches what the commit's lock pins, into the cache of the project in dir.
func (c *Commit) Fetcher(dir string) (*Fetcher, error) {
	before, err := ReadLock(c)
	return &Fetcher{Lock: Lock{}, dir: dir, mode: Frozen, before: before}, err
}
