package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
)

// cluster is the fileSystem for HDFS.
type cluster struct {
	api      *hdfs.Client
	defaults hdfs.ServerDefaults
	logOut   func()

	mu   sync.Mutex
	idle []*hdfsReader // the oldest first
}

// hdfsReader knows where a file's blocks are, which is costly to ask again for each range.
type hdfsReader struct {
	*hdfs.FileReader
	path string
	was  Stamp
}

func checkHDFS(a *address) error {
	if a.User == "" && (a.Password != "" || a.options.Has("keytab")) {
		return errors.New("a password or a keytab needs a user, as NAME@REALM")
	}
	return nil
}

func (d *dialing) hadoopOptions() (options hdfs.ClientOptions, err error) {
	var conf hadoopconf.HadoopConf
	if folder := d.fileOption("conf"); folder == "" {
		conf, err = hadoopconf.LoadFromEnvironment()
	} else if conf, err = hadoopconf.Load(folder); err == nil && len(conf) == 0 {
		err = fmt.Errorf("%s has no core-site.xml or hdfs-site.xml", folder)
	}
	if err != nil {
		return options, fmt.Errorf("cannot read Hadoop's configuration: %w", err)
	}
	options = hdfs.ClientOptionsFromConf(conf)
	if options.Addresses = conf.NamenodesForNameservice(d.url.Host); len(options.Addresses) == 0 {
		options.Addresses = []string{d.hostAndPort()}
	}
	options.NamenodeDialFunc, options.DatanodeDialFunc = d.dial, d.dial
	if options.User = cmp.Or(d.User, os.Getenv("HADOOP_USER_NAME")); options.User == "" && options.KerberosClient == nil {
		me, err := user.Current()
		if err != nil {
			return options, fmt.Errorf("it needs a user: %w", err)
		}
		options.User = me.Username
	}
	return options, nil
}

func connectHDFS(_ context.Context, d *dialing) (backend, error) {
	options, err := d.hadoopOptions()
	if err != nil {
		return nil, err
	}
	c := &cluster{logOut: func() {}}
	if options.KerberosClient != nil {
		if options.KerberosClient, err = d.kerberos(); err != nil {
			return nil, fmt.Errorf("cannot log in with Kerberos: %s", err.Error())
		}
		c.logOut = options.KerberosClient.Destroy
	} else if d.Password != "" || d.options.Has("keytab") {
		return nil, errors.New("a password or a keytab is for Kerberos, which Hadoop's configuration does not ask for; name that with ?conf=FOLDER")
	}
	if c.api, err = hdfs.NewClient(options); err != nil {
		c.logOut()
		return nil, hdfsFailure(err)
	}
	// The library keeps these without a lock, so they are asked for before any reader does.
	if c.defaults, err = c.api.ServerDefaults(); err != nil {
		c.close()
		return nil, hdfsFailure(err)
	}
	return tree{fileSystem: c}, nil
}

func (c *cluster) close() {
	_ = c.api.Close()
	c.logOut()
}

// hdfsFailure drops the Java stack from a server's error. The library has only words for a namenode that it cannot reach.
func hdfsFailure(err error) error {
	if remote, refused := errors.AsType[hdfsError](err); refused {
		message, _, _ := strings.Cut(remote.Message(), "\n")
		name := remote.Exception()[strings.LastIndexByte(remote.Exception(), '.')+1:]
		if err = fmt.Errorf("%s (%s)", message, name); slices.Contains([]string{"SafeModeException", "RetriableException", "StandbyException"}, name) {
			return fault.Temporary(err)
		}
	} else if err != nil && strings.Contains(err.Error(), "no available namenodes") {
		return fault.Temporary(err)
	}
	return err
}

type hdfsError interface {
	error
	hdfs.Error
}

// describeHDFS takes the file's id into its version, since a rename keeps the time.
func describeHDFS(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, hdfsFailure(err)
	}
	status, _ := info.Sys().(*hdfs.FileStatus)
	return infoOfFile(info, fmt.Sprintf("%d-%d", status.GetFileId(), status.GetModificationTime())), nil
}

func (c *cluster) stat(_ context.Context, path string) (Info, error) {
	return describeHDFS(c.api.Stat(path))
}

func (c *cluster) readFolder(path string) ([]Info, error) {
	entries, err := c.api.ReadDir(path)
	infos := make([]Info, len(entries))
	for i, entry := range entries {
		infos[i], _ = describeHDFS(entry, nil)
	}
	return infos, hdfsFailure(err)
}

func (c *cluster) open(path string, was Stamp) (*hdfsReader, error) {
	file, err := c.api.Open(path)
	if err != nil {
		return nil, hdfsFailure(err)
	}
	return &hdfsReader{file, path, was}, stillIs(was)(describeHDFS(file.Stat(), nil))
}

func (c *cluster) borrow(path string, was Stamp) *hdfsReader {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, r := range c.idle {
		if r.path == path && r.was == was {
			c.idle = slices.Delete(c.idle, i, i+1)
			return r
		}
	}
	return nil
}

func (c *cluster) keep(r *hdfsReader) {
	_, _ = r.Seek(0, io.SeekStart) // that ends its connection to the datanode
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle = append(c.idle, r); len(c.idle) > 2*blocksAhead {
		_ = c.idle[0].Close()
		c.idle = slices.Delete(c.idle, 0, 1)
	}
}

// readRange tries a reader that it has kept, whose tokens may have expired, and then a new one.
func (c *cluster) readRange(ctx context.Context, path string, was Stamp, buffer []byte, offset int64) error {
	read := func(r *hdfsReader) error {
		if _, err := r.ReadAt(buffer, offset); err != nil {
			_ = r.Close()
			return err
		}
		c.keep(r)
		return nil
	}
	if r := c.borrow(path, was); r != nil && read(r) == nil {
		return nil
	}
	r, err := c.open(path, was)
	if err != nil {
		return err
	}
	// A reader asks for the blocks by the file's name, and only at its first read.
	err = hdfsFailure(read(r))
	return cmp.Or(stillIs(was)(c.stat(ctx, path)), err)
}

// unchanged also reads past the end, since the namenode does not see what is being written to a file's last block.
func (c *cluster) unchanged(_ context.Context, path string, was Stamp) error {
	r, err := c.open(path, was)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	if n, err := r.ReadAt(make([]byte, 1), was.Size); n > 0 {
		return files.ErrChanged
	} else if !errors.Is(err, io.EOF) {
		return hdfsFailure(err)
	}
	return nil
}

func (c *cluster) makeFolders(path string) error { return hdfsFailure(c.api.MkdirAll(path, 0o755)) }

func (c *cluster) create(path, _ string, old Info) (openFile, error) {
	file, err := c.api.CreateFile(path, c.defaults.Replication, c.defaults.BlockSize, cmp.Or(old.Mode.Perm(), 0o644))
	return hdfsFile{file}, hdfsFailure(err)
}

type hdfsFile struct{ file *hdfs.FileWriter }

func (f hdfsFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, hdfsFailure(err)
}

// sync leaves it to Close, which waits for every replica.
func (hdfsFile) sync() error { return nil }

// Close asks again while the namenode has not heard of the last block, as Hadoop's own client does.
func (f hdfsFile) Close() error {
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		if err := f.file.Close(); !errors.Is(err, hdfs.ErrReplicating) || pause > connectTimeout {
			return hdfsFailure(err)
		}
		time.Sleep(pause)
	}
}

// rename always replaces: the library has no other.
func (c *cluster) rename(from, to string, _ bool) error { return hdfsFailure(c.api.Rename(from, to)) }

func (c *cluster) remove(_ context.Context, path string) error {
	return hdfsFailure(c.api.Remove(path))
}
