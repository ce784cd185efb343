// Package remote fetches modules from git, keeps them in the project's cache, and pins them in its lock file.
package remote

import (
	"errors"
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

// Source is a repository at a tag, a branch or a commit.
type Source struct{ URL, Ref string }

func (s Source) String() string { return s.URL + " at " + s.Ref }

// OnThisMachine reports whether the repository is reached without a network.
func (s Source) OnThisMachine() bool { return strings.HasPrefix(s.URL, "file://") }

// No user, host or path starts with a dash, so git and ssh cannot take one for an option.
const (
	userPattern = `\w[\w.-]*@`
	hostPattern = `\w[\w.-]*`
	pathPattern = `[\w~][\w~.%+/-]*`
)

var (
	urlForm = lazy.Regexp(`^(?:` +
		`(?:https://|ssh://(?:` + userPattern + `)?)` + hostPattern + `(?::\d+)?/` + pathPattern +
		`|` + userPattern + hostPattern + `:/?` + pathPattern +
		`|file:///[^\x00-\x1f\x7f]+)$`)
	refForm = lazy.Regexp(`^\w[\w./+-]*$`)
	// Over HTTP a token often stands as the user's name, or in the query.
	credentials = lazy.Regexp(`(?i)^[^/]*https?://(?:[^/]*@|.*\?.*(?:token|key|pass|secret|sig))|://[^/@]*:[^/@]*@`)
)

// HasCredentials reports whether a URL holds a password or a token.
func HasCredentials(url string) bool { return credentials().MatchString(url) }

// IsURL reports whether git can be given the text as a repository, and as nothing else.
func IsURL(text string) bool { return urlForm().MatchString(text) }

// IsRef reports whether git can be given the text as one tag, branch or commit, and as nothing else.
func IsRef(text string) bool { return refForm().MatchString(text) && !strings.Contains(text, "..") }

// The reasons for which a module cannot be used, other than a failure of git or of the disk.
var (
	ErrNotLocked = errors.New("it is not in " + LockFile)
	ErrNotCached = errors.New("it has not been fetched")
	ErrMismatch  = errors.New("its content is not what " + LockFile + " pins")
)
