package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/pkg/sftp"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
)

// sftpServer is the fileSystem for SFTP.
type sftpServer struct {
	api    *sftp.Client
	atomic bool // it has a rename that replaces
	mayGap bool // the URL allows a file to be removed before it is replaced
}

func checkSFTP(a *address) error {
	switch key := a.options.Get("host_key"); {
	case a.User == "":
		return errors.New("SFTP needs a user")
	case a.Password == "" && a.PrivateKey == "":
		return errors.New("SFTP needs a password or a private_key")
	case key != "" && a.options.Has("known_hosts"):
		return errors.New("the URL has both host_key and known_hosts")
	case key != "" && !strings.HasPrefix(key, "SHA256:"):
		return errors.New("the option host_key is a fingerprint that starts with SHA256:, as ssh-keygen -l prints it")
	}
	return a.choice("atomic", "true", "false")
}

func connectSFTP(_ context.Context, d *dialing) (backend, error) {
	conn, err := d.logIn()
	if err != nil {
		return nil, err
	}
	api, err := sftp.NewClient(conn, sftp.UseConcurrentWrites(true))
	if err != nil {
		return nil, fmt.Errorf("the server does not start SFTP: %w", err)
	}
	// All servers take 32 KiB at a time. An OpenSSH that can state its limits takes 255.
	if _, hasLimits := api.HasExtension("limits@openssh.com"); hasLimits && strings.Contains(string(conn.ServerVersion()), "OpenSSH") {
		err = sftp.MaxPacketUnchecked(252 << 10)(api)
	}
	s := &sftpServer{api: api, mayGap: d.allowsGap()}
	_, s.atomic = api.HasExtension("posix-rename@openssh.com")
	return tree{s, !s.atomic && s.mayGap}, err
}

func (s *sftpServer) close() { _ = s.api.Close() }

func sftpFailure(err error) error {
	if errors.Is(err, sftp.ErrSSHFxConnectionLost) || errors.Is(err, io.EOF) {
		return fault.Temporary(errors.New("the connection was lost"))
	}
	return err
}

// describeSFTP has only the time for a version, and that in whole seconds.
func describeSFTP(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, sftpFailure(err)
	}
	return infoOfFile(info, strconv.FormatInt(info.ModTime().Unix(), 10)), nil
}

// outwait lets the second pass in which a file was last written, since a change within it would not show.
func outwait(was Stamp) {
	second, _ := strconv.ParseInt(was.Version, 10, 64)
	if left := time.Until(time.Unix(second+1, 0).Add(20 * time.Millisecond)); left < 3*time.Second {
		time.Sleep(left)
	}
}

func (s *sftpServer) stat(_ context.Context, path string) (Info, error) {
	return describeSFTP(s.api.Stat(path))
}

func (s *sftpServer) unchanged(ctx context.Context, path string, was Stamp) error {
	return stillIs(was)(s.stat(ctx, path))
}

func (s *sftpServer) readFolder(folder string) ([]Info, error) {
	entries, err := s.api.ReadDir(folder)
	if err != nil {
		return nil, sftpFailure(err)
	}
	var infos []Info
	for _, entry := range entries {
		info, _ := describeSFTP(entry, nil)
		if info.Mode&fs.ModeSymlink != 0 {
			linked, err := orAbsent(describeSFTP(s.api.Stat(path.Join(folder, entry.Name()))))
			if err != nil {
				return nil, err
			} else if linked.Exists {
				info.Stamp, info.Mode = linked.Stamp, linked.Mode
			}
		}
		infos = append(infos, info)
	}
	// The library takes a connection that ends at the wrong moment for the listing's end.
	_, err = s.api.Stat(folder)
	return infos, sftpFailure(err)
}

func (s *sftpServer) readRange(ctx context.Context, path string, was Stamp, buffer []byte, offset int64) error {
	outwait(was)
	file, err := s.api.Open(path)
	if err != nil {
		return sftpFailure(err)
	}
	defer func() { _ = file.Close() }()
	for len(buffer) > 0 { // a server may give less than it is asked for
		n, err := file.ReadAt(buffer, offset)
		if n == 0 && errors.Is(err, io.EOF) {
			return cmp.Or(s.unchanged(ctx, path, was), files.ErrChanged)
		} else if err != nil && !errors.Is(err, io.EOF) {
			return sftpFailure(err)
		}
		buffer, offset = buffer[n:], offset+int64(n)
	}
	return s.unchanged(ctx, path, was)
}

func (s *sftpServer) makeFolders(path string) error { return sftpFailure(s.api.MkdirAll(path)) }

func (s *sftpServer) create(path, placeOf string, old Info) (openFile, error) {
	if old.Exists && !s.atomic && !s.mayGap {
		return nil, errors.New("the server cannot replace a file in one step; to have the old one removed first, add ?atomic=false to the URL")
	} else if link, err := s.api.Lstat(placeOf); err == nil && link.Mode()&fs.ModeSymlink != 0 {
		return nil, errors.New("it is a symbolic link; name the file that it leads to")
	}
	file, err := s.api.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, sftpFailure(err)
	}
	if old.Exists {
		var made fs.FileInfo
		if made, err = s.api.Stat(path); err == nil && made.Mode().Perm() != old.Mode.Perm() { // some servers refuse any change
			err = file.Chmod(old.Mode.Perm())
		}
	}
	_, syncs := s.api.HasExtension("fsync@openssh.com")
	return sftpFile{file, syncs}, sftpFailure(err)
}

type sftpFile struct {
	file  *sftp.File
	syncs bool
}

func (f sftpFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, sftpFailure(err)
}

func (f sftpFile) sync() error {
	if !f.syncs {
		return nil
	}
	return sftpFailure(f.file.Sync())
}

func (f sftpFile) Close() error { return sftpFailure(f.file.Close()) }

// rename uses the protocol's own where it must not replace, since that one refuses to.
func (s *sftpServer) rename(from, to string, replaces bool) error {
	if replaces && s.atomic {
		return sftpFailure(s.api.PosixRename(from, to))
	}
	return sftpFailure(s.api.Rename(from, to))
}

func (s *sftpServer) remove(_ context.Context, path string) error {
	return sftpFailure(s.api.Remove(path))
}
