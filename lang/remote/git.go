package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// What one repository may hold, counting only its .hcl files, and how long it may take to fetch.
const (
	maxFiles     = 1000
	maxBytes     = 16 << 20
	fetchTimeout = 10 * time.Minute
)

// repository is the folder of a temporary bare repository. Nothing is checked out, so no hook, filter or link comes into play.
type repository string

// download returns the files at the first of some refs that the repository has, and their commit.
func download(ctx context.Context, url string, refs ...string) (_ tree, commit string, err error) {
	if !IsURL(url) || slices.ContainsFunc(refs, func(ref string) bool { return !IsRef(ref) }) {
		return nil, "", errors.New("this is not a git URL and a ref")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("git did not finish in %s", fetchTimeout))
	defer cancel()
	dir, err := os.MkdirTemp("", "partita-git")
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	r := repository(dir)
	if _, err := r.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, "", err
	}
	for _, ref := range refs {
		if _, err = r.git(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, ref); err == nil {
			break
		}
	}
	if err != nil {
		return nil, "", err
	}
	fetched, err := r.git(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	if err != nil {
		return nil, "", err
	}
	commit = strings.TrimSpace(string(fetched))
	files, err := r.read(ctx, commit)
	return files, commit, err
}

func (r repository) read(ctx context.Context, commit string) (tree, error) {
	listing, err := r.git(ctx, "ls-tree", "-r", "-z", "--long", commit)
	if err != nil {
		return nil, err
	}
	objects, total := map[string]string{}, 0
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if path.Ext(name) != ".hcl" {
			continue
		}
		fields := strings.Fields(about) // mode, type, object, size
		size, err := strconv.Atoi(fields[3])
		if err != nil || !strings.HasPrefix(fields[0], "100") {
			return nil, fmt.Errorf("%q is a link or a submodule, which a module cannot hold", name)
		}
		if !filepath.IsLocal(name) || path.Clean(name) != name || strings.ContainsFunc(name, func(c rune) bool { return c == '\\' || unicode.IsControl(c) }) {
			return nil, fmt.Errorf("%q is not a name that a module's file can have", name)
		}
		if objects[name], total = fields[2], total+size; len(objects) > maxFiles || total > maxBytes {
			return nil, fmt.Errorf("it has more than %d .hcl files, or more than %d MiB of them", maxFiles, maxBytes>>20)
		}
	}
	if len(objects) == 0 {
		return nil, errors.New("it has no .hcl files")
	}
	files := tree{}
	for name, object := range objects {
		if files[name], err = r.git(ctx, "cat-file", "blob", object); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r repository) git(ctx context.Context, args ...string) ([]byte, error) {
	return git(ctx, string(r), []string{"GIT_DIR=" + string(r)}, args...)
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir, command.Env, command.WaitDelay = dir, gitEnvironment(), time.Second
	return command
}

// git returns what a command prints, with some more environment variables.
func git(ctx context.Context, dir string, variables []string, args ...string) ([]byte, error) {
	command := gitCommand(ctx, dir, args...)
	var complaint bytes.Buffer
	command.Env, command.Stderr = append(command.Env, variables...), &complaint
	output, err := command.Output()
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n")
	return nil, fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimPrefix(first, "fatal: "), err.Error()))
}

// callersRepository is what a git hook has in its environment to point git at another repository.
var callersRepository = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
}

// gitEnvironment keeps the user's credential helpers and keys, but rules out prompts and other transports.
func gitEnvironment() []string {
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(callersRepository, name)
	})
	if os.Getenv("GIT_SSH_COMMAND") == "" && os.Getenv("GIT_SSH") == "" {
		environment = append(environment, "GIT_SSH_COMMAND=ssh -o BatchMode=yes")
	}
	return append(environment, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never", "GIT_ALLOW_PROTOCOL=https:ssh:file")
}
