package store

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/partita-etl/partita/engine/files"
)

// logIn offers no credentials until the server has shown a key that is trusted.
func (d *dialing) logIn() (*ssh.Client, error) {
	config, server := &ssh.ClientConfig{User: d.User}, d.hostAndPort()
	var err error
	if config.Auth, err = d.sshCredentials(); err != nil {
		return nil, err
	} else if err := d.trustHost(config); err != nil {
		return nil, err
	}
	socket, err := d.dial(d.life, "tcp", server)
	if err != nil {
		return nil, err
	}
	slow := time.AfterFunc(connectTimeout, func() { _ = socket.Close() })
	defer slow.Stop()
	conn, channels, requests, err := ssh.NewClientConn(socket, server, config)
	if err != nil {
		return nil, fmt.Errorf("cannot log in to %s as %s: %w", server, d.User, err)
	}
	go d.keepAlive(conn)
	return ssh.NewClient(conn, channels, requests), nil
}

// keepAlive keeps the connection from falling silent while a job sorts.
func (d *dialing) keepAlive(conn ssh.Conn) {
	for {
		select {
		case <-d.life.Done():
			return
		case <-time.After(silenceTimeout / 4):
			if _, _, err := conn.SendRequest("keepalive@openssh.com", true, nil); err != nil {
				return
			}
		}
	}
}

// sshCredentials takes the password for the key's passphrase if that has one, and then does not send it.
func (d *dialing) sshCredentials() (methods []ssh.AuthMethod, _ error) {
	password, err := d.vault.Read(d.Password)
	if err != nil {
		return nil, err
	}
	if d.PrivateKey != "" {
		text, err := d.vault.Read(d.PrivateKey)
		if err != nil {
			return nil, err
		}
		key, err := ssh.ParsePrivateKey([]byte(text))
		_, locked := errors.AsType[*ssh.PassphraseMissingError](err)
		if locked && password == "" {
			err = errors.New("it has a passphrase; give that as password")
		} else if locked {
			key, err = ssh.ParsePrivateKeyWithPassphrase([]byte(text), []byte(password))
		}
		if err != nil {
			return nil, fmt.Errorf("the private key %s cannot be used: %w", d.PrivateKey, err)
		}
		if methods = append(methods, ssh.PublicKeys(key)); locked || d.Password == "" {
			return methods, nil
		}
	}
	// Some servers ask for a password only as a question.
	answer := func(_, _ string, questions []string, shown []bool) ([]string, error) {
		if len(questions) > 1 || slices.Contains(shown, true) {
			return nil, errors.New("the server asks for more than a password")
		}
		return slices.Repeat([]string{password}, len(questions)), nil
	}
	return append(methods, ssh.Password(password), ssh.KeyboardInteractive(answer)), nil
}

// hostKeyAlgorithms are in OpenSSH's order, so that a server shows the key whose fingerprint its users have seen.
var hostKeyAlgorithms = []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}

func (d *dialing) trustHost(config *ssh.ClientConfig) error {
	config.HostKeyAlgorithms = hostKeyAlgorithms
	if pinned := d.options.Get("host_key"); pinned != "" {
		config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if ssh.FingerprintSHA256(key) != strings.TrimRight(pinned, "=") {
				return fmt.Errorf("its %s is not the URL's host_key", describeKey(key))
			}
			return nil
		}
		return nil
	}
	lists := d.knownHostsFiles()
	known, err := knownhosts.New(lists...)
	if err != nil {
		return fmt.Errorf("cannot read %s: %s", strings.Join(lists, " or "), files.Cause(err).Error())
	}
	config.HostKeyAlgorithms = preferKnown(known, d.hostAndPort())
	config.HostKeyCallback = func(host string, remote net.Addr, key ssh.PublicKey) error {
		err := known(host, remote, key)
		if refusal, refused := errors.AsType[*knownhosts.KeyError](err); refused && len(refusal.Want) > 0 {
			return fmt.Errorf("its %s is not the one in %s line %d; it has a new key, or is another server", describeKey(key), refusal.Want[0].Filename, refusal.Want[0].Line)
		} else if refused {
			return fmt.Errorf("its %s is not known; check that with the server's owner, and then add it to known_hosts, or to the URL as ?host_key=FINGERPRINT", describeKey(key))
		}
		return err
	}
	return nil
}

func describeKey(key ssh.PublicKey) string {
	return fmt.Sprintf("host key %s (%s)", ssh.FingerprintSHA256(key), key.Type())
}

func (d *dialing) knownHostsFiles() []string {
	if stated := d.fileOption("known_hosts"); stated != "" {
		return []string{stated}
	}
	lists := []string{"/etc/ssh/ssh_known_hosts"}
	if home, err := os.UserHomeDir(); err == nil {
		lists = append(lists, filepath.Join(home, ".ssh", "known_hosts"))
	}
	return slices.DeleteFunc(lists, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// preferKnown asks first for the types of key that are listed for a server. The library names those only when it refuses another.
func preferKnown(known ssh.HostKeyCallback, server string) (algorithms []string) {
	nobodys, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if refusal, refused := errors.AsType[*knownhosts.KeyError](known(server, &net.TCPAddr{}, nobodys)); refused {
		for _, algorithm := range hostKeyAlgorithms {
			if slices.ContainsFunc(refusal.Want, func(listed knownhosts.KnownKey) bool {
				return listed.Key.Type() == algorithm || listed.Key.Type() == ssh.KeyAlgoRSA && strings.HasPrefix(algorithm, "rsa-")
			}) {
				algorithms = append(algorithms, algorithm)
			}
		}
	}
	return append(algorithms, hostKeyAlgorithms...)
}
