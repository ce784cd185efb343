package remote

import (
	"strings"
	"testing"
	"testing/fstest"
)

// These only classify text; nothing here runs git.
func TestForms(t *testing.T) {
	for name, c := range map[string]struct {
		holds   func(string) bool
		yes, no []string
	}{
		"IsURL": {IsURL,
			[]string{"https://git.example/a/b.git", "https://git.example:8443/~me/b", "ssh://git@git.example:22/a", "git@git.example:a/b.git", "file:///srv/my repos/a"},
			[]string{"", "-x", "--option=https://git.example/a", "ext::anything", "http://git.example/a", "git://git.example/a", "ssh://-x/a", "ssh://-x@git.example/a",
				"git@-x:a", "git@git.example:-x", "https://git.example/a b", "https://git.example/a\n", "https://me@git.example/a", "https://git.example/a?ref=v1", "file://a", "/srv/a"}},
		"IsRef": {IsRef,
			[]string{"v1.2.0+build", "main", "release/1.x", "refs/tags/v1", strings.Repeat("a", 40)},
			[]string{"", "-x", "--all", "+main", "main:main", "refs/*", "a b", "a..b", "main^", "main\n"}},
		"HasCredentials": {HasCredentials,
			[]string{"https://me:word@git.example/a", "https://token@git.example/a", "HTTP://token@git.example/a", "git::https://token@git.example/a", "ssh://me:word@git.example/a", "https://git.example/a?private_token=x"},
			[]string{"ssh://git@git.example:22/a", "git@git.example:a", "https://git.example/a?ref=v1", "file:///srv/a@b"}},
	} {
		for i, text := range append(c.yes, c.no...) {
			if want := i < len(c.yes); c.holds(text) != want {
				t.Errorf("%s(%q) is not %t", name, text, want)
			}
		}
	}
}

func TestLocksThatAreRefused(t *testing.T) {
	pin := func(commit, hash string) string {
		return "module {\nsource = \"file:///a\"\nref = \"v1\"\ncommit = \"" + commit + "\"\nhash = \"" + hash + "\"\n}\n"
	}
	commit, hash := strings.Repeat("a", 40), hashPrefix+strings.Repeat("b", 64)
	for text, want := range map[string]string{
		"version = 2\nsomething_new {}":                         "has format 2",
		pin(commit, hash):                                       `"version" is required`,
		"version = 1\n<<<<<<< HEAD\n":                           "partita.lock:2",
		"version = 1\n" + pin("--all", hash):                    "malformed",
		"version = 1\n" + pin(commit, hashPrefix+"../../x"):     "malformed",
		"version = 1\n" + pin(commit, hash) + pin(commit, hash): "module 2",
	} {
		if _, err := ReadLock(fstest.MapFS{LockFile: {Data: []byte(text)}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}
