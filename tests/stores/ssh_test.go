package stores

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/tests/harness"
)

// pings fails the test unless connecting gives an error with a text in it or, for no text, none. Files are named from a folder.
func pings(t *testing.T, dir string, e store.Endpoint, want string) {
	t.Helper()
	client := store.NewClient(e, &secret.Vault{Root: dir}, nil)
	defer client.Close()
	if err := client.Ping(t.Context()); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got the error %v, want %q", e.URL, err, want)
	}
}

func keyOf(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(append(make([]byte, ed25519.SeedSize-1), seed))
}

func signerOf(t *testing.T, seed byte) ssh.Signer {
	signer, err := ssh.NewSignerFromKey(keyOf(seed))
	harness.Must(t, err)
	return signer
}

func TestHostKeys(t *testing.T) {
	e, dir, keys := harness.SFTP(t, "PARTITA_TEST_SFTP"), t.TempDir(), harness.Server(t, "PARTITA_TEST_SFTP_HOST_KEYS")
	t.Setenv("HOME", dir)
	address, err := url.Parse(e.URL)
	harness.Must(t, err)
	with := func(options string) store.Endpoint {
		address.RawQuery = options
		e.URL = address.String()
		return e
	}
	pinned, host, other := address.RawQuery, knownhosts.Normalize(address.Host), signerOf(t, 1).PublicKey()
	pings(t, dir, with(""), strings.TrimPrefix(pinned, "host_key=")+" (ssh-ed25519) is not known")
	pings(t, dir, with("host_key="+ssh.FingerprintSHA256(other)), "is not the URL's host_key")
	pings(t, dir, with("known_hosts=absent"), "cannot read")
	for _, kind := range []string{"ed25519", "ecdsa", "rsa"} { // the server has all three
		harness.Write(t, dir, ".ssh/known_hosts", knownhosts.HashHostname(host)+" "+harness.Read(t, "/", keys+kind+".pub"))
		pings(t, dir, with(""), "")
	}
	harness.Write(t, dir, "hosts", knownhosts.Line([]string{host}, other)+"\n")
	pings(t, dir, with("known_hosts=hosts"), "hosts line 1; it has a new key, or is another server")
	harness.Write(t, dir, "hosts", "@revoked * "+harness.Read(t, "/", keys+"ed25519.pub"))
	pings(t, dir, with("known_hosts=hosts"), "revoked")
}

func TestPrivateKeys(t *testing.T) {
	e, dir := harness.SFTP(t, "PARTITA_TEST_SFTP"), t.TempDir()
	text, err := os.ReadFile(harness.Server(t, "PARTITA_TEST_SFTP_KEY"))
	harness.Must(t, err)
	key, err := ssh.ParseRawPrivateKey(text)
	harness.Must(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame"))
	harness.Must(t, err)
	stranger, err := ssh.MarshalPrivateKey(keyOf(2), "")
	harness.Must(t, err)
	for name, content := range map[string]string{"locked": string(pem.EncodeToMemory(locked)), "stranger": string(pem.EncodeToMemory(stranger)), "right": "open sesame\n", "wrong": "no"} {
		harness.Write(t, dir, name, content)
	}
	for _, c := range []struct {
		key, password secret.Ref
		want          string
	}{
		{"file:locked", "file:right", ""},
		{"file:locked", "file:wrong", "password incorrect"},
		{"file:locked", "", "it has a passphrase"},
		{"file:stranger", "", "unable to authenticate"},
		{"file:wrong", "", "the private key file:wrong cannot be used"},
	} {
		e.PrivateKey, e.Password = c.key, c.password
		pings(t, dir, e, c.want)
	}
}

// serveSFTP starts a server that takes passwords, for which OpenSSH would need a real account's. It returns its URL, with no host key.
func serveSFTP(t *testing.T, config *ssh.ServerConfig) string {
	config.AddHostKey(signerOf(t, 3))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if _, channels, requests, err := ssh.NewServerConn(conn, config); err == nil {
				go ssh.DiscardRequests(requests)
				channel, asked, _ := (<-channels).Accept()
				_ = (<-asked).Reply(true, nil)
				_ = sftp.NewRequestServer(channel, sftp.InMemHandler()).Serve()
			}
			_ = conn.Close()
		}
	}()
	return "sftp://etl@" + listener.Addr().String() + "/?host_key="
}

func TestPasswords(t *testing.T) {
	var offered atomic.Int64
	check := func(password string) error {
		if offered.Add(1); password != "right" {
			return errors.New("wrong")
		}
		return nil
	}
	dir := t.TempDir()
	harness.Write(t, dir, "right", "right\n")
	harness.Write(t, dir, "wrong", "wrong\n")
	for _, config := range []*ssh.ServerConfig{
		{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return nil, check(string(password))
		}},
		{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, _ := ask("", "", []string{"Password: "}, []bool{false})
			return nil, check(strings.Join(answers, ""))
		}},
	} {
		server := serveSFTP(t, config)
		offered.Store(0)
		pings(t, dir, store.Endpoint{URL: server + ssh.FingerprintSHA256(signerOf(t, 4).PublicKey()), Password: "file:right"}, "is not the URL's host_key")
		harness.Equal(t, 0, offered.Load())
		server += ssh.FingerprintSHA256(signerOf(t, 3).PublicKey())
		pings(t, dir, store.Endpoint{URL: server, Password: "file:right"}, "")
		pings(t, dir, store.Endpoint{URL: server, Password: "file:wrong"}, "unable to authenticate")
	}
}

func TestSFTPFolders(t *testing.T) {
	s := newSFTP(t)
	s.Write("a.csv", "text")
	folder := folderOf(t, s)
	home, own := folder[:strings.LastIndex(folder, "/")], folder[strings.LastIndex(folder, "/")+1:]
	for path, name := range map[string]string{"": own + "/a.csv", "/~/" + own: "a.csv", "/": folder + "/a.csv", home + "/": own + "/a.csv"} {
		other := s.Endpoint
		other.URL = strings.Replace(s.URL, folder, path, 1)
		client := store.NewClient(other, &secret.Vault{}, nil)
		info, err := client.Stat(t.Context(), name)
		client.Close()
		harness.Equal(t, []any{path, int64(4), nil}, []any{path, info.Size, err})
	}
	missing := s.Endpoint
	missing.URL = strings.Replace(s.URL, folder, folder+"/absent", 1)
	pings(t, "", missing, "its folder does not exist")
}
