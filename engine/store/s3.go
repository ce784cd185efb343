package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/trust"
)

// bucket is the backend for S3.
type bucket struct {
	api    *minio.Core
	name   string
	exists atomic.Bool // is known
}

func (a *address) s3Server() (*url.URL, error) {
	server, err := url.Parse(cmp.Or(a.options.Get("endpoint"), "https://s3.amazonaws.com"))
	if err != nil || server.Scheme != "https" && server.Scheme != "http" || server.Host == "" || strings.TrimSuffix(server.String(), "/") != server.Scheme+"://"+server.Host || server.User != nil {
		return nil, errors.New("the option endpoint is https://HOST:PORT or, for no TLS, http://HOST:PORT")
	}
	return server, nil
}

// bucketName tells apart the buckets of one name on different servers.
func (a *address) bucketName() string {
	if server, err := a.s3Server(); err == nil && !s3utils.IsAmazonEndpoint(*server) {
		return a.url.Host + "@" + strings.ToLower(server.Host)
	}
	return a.url.Host
}

func checkS3(a *address) error {
	_, err := a.s3Server()
	switch {
	case s3utils.CheckValidBucketName(a.url.Host) != nil || a.url.Port() != "":
		return fmt.Errorf("%q cannot name a bucket; give a server as ?endpoint=https://HOST:PORT", a.url.Host)
	case (a.User == "") != (a.Password == ""):
		return errors.New("an access key has two halves: its id as user, and its secret as password")
	case a.User != "" && a.options.Has("credentials"):
		return errors.New("the connection has both an access key and the option credentials")
	}
	return cmp.Or(err, a.choice("credentials", "environment", "role", "none"))
}

func (d *dialing) s3Credentials() (*credentials.Credentials, error) {
	switch how := d.options.Get("credentials"); {
	case how == "role":
		return credentials.NewIAM(""), nil
	case how == "none":
		return credentials.NewStaticV4("", "", ""), nil
	case d.User != "":
		key, err := d.vault.Read(d.Password)
		if err == nil && key == "" { // the requests would go unsigned
			err = fmt.Errorf("the secret %s is empty", d.Password)
		}
		return credentials.NewStaticV4(d.User, key, ""), err
	}
	found := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	value, err := found.GetWithContext(nil)
	if err != nil || value.SecretAccessKey == "" {
		return nil, errors.New("it has no access key; state user and password, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or add ?credentials=role or ?credentials=none")
	}
	d.vault.Hide(value.SecretAccessKey + "\n" + value.SessionToken)
	return found, nil
}

// connectS3 sends nothing yet. The library follows no redirect.
func connectS3(_ context.Context, d *dialing) (backend, error) {
	server, err := d.s3Server()
	if err != nil {
		return nil, err
	}
	trusted, err := trust.Config(d.vault.Root, d.options.Get("ca_file"))
	if err != nil {
		return nil, err
	}
	keys, err := d.s3Credentials()
	if err != nil {
		return nil, err
	}
	// Without DisableCompression, an object that was stored with a Content-Encoding would be unpacked on the way.
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: d.dial, TLSClientConfig: trusted, TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: connectTimeout, DisableCompression: true, WriteBufferSize: 64 << 10,
	}
	api, err := minio.NewCore(server.Host, &minio.Options{
		Creds: keys, Secure: server.Scheme == "https", Transport: transport, MaxRetries: 4, Region: d.options.Get("region"),
	})
	return &bucket{api: api, name: d.url.Host}, err
}

// close has nothing to do, as the sockets end with the connection's life.
func (*bucket) close() {}

func keyOf(path string) string { return strings.TrimPrefix(path, "/") }

// failed sorts the server's refusals, and the failures to reach it.
func (b *bucket) failed(err error) error {
	if request, unsent := errors.AsType[*url.Error](err); unsent {
		_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if _, ofNetwork := errors.AsType[*net.OpError](err); distrusted || ofNetwork || errors.Is(err, http.ErrSchemeMismatch) {
			return request.Err
		}
		return fault.Temporary(errors.New("the server closed the connection, or did not answer in HTTP"))
	}
	refusal, refused := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !refused:
		return err
	case refusal.Code == minio.NoSuchBucket:
		return fmt.Errorf("there is no bucket %s", b.name)
	case refusal.Code == minio.NoSuchKey || refusal.Code == minio.NoSuchUpload:
		return fs.ErrNotExist
	case refusal.StatusCode == http.StatusPreconditionFailed || refusal.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return files.ErrChanged
	case refusal.StatusCode/100 == 3:
		return fmt.Errorf("the server redirects (%d), which is not followed; check the options region and endpoint", refusal.StatusCode)
	}
	err = fmt.Errorf("%s (%d %s)", strings.TrimSuffix(refusal.Error(), "."), refusal.StatusCode, refusal.Code)
	if refusal.StatusCode >= http.StatusInternalServerError && refusal.StatusCode != http.StatusNotImplemented || refusal.StatusCode == http.StatusTooManyRequests {
		return fault.Temporary(err)
	}
	return err
}

func (b *bucket) check(ctx context.Context, folder string) error {
	for object := range b.api.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefixOf(folder), MaxKeys: 1}) {
		return b.failed(object.Err)
	}
	return ctx.Err()
}

const markHeader = "X-Amz-Meta-Partita-Draft"

func infoOfObject(name string, o *minio.ObjectInfo) Info {
	return Info{Name: name, Stamp: Stamp{true, o.Size, strings.Trim(o.ETag, `"`)}, mark: o.Metadata.Get(markHeader)}
}

func (b *bucket) stat(ctx context.Context, path string) (Info, error) {
	object, err := b.api.StatObject(ctx, b.name, keyOf(path), minio.StatObjectOptions{})
	// The answer has no body to say whether it is the key or the bucket that is missing.
	if err = b.failed(err); errors.Is(err, fs.ErrNotExist) && !b.exists.Load() {
		if exists, unknown := b.api.BucketExists(ctx, b.name); !exists && unknown == nil {
			return Info{}, b.failed(minio.ErrorResponse{Code: minio.NoSuchBucket})
		}
		b.exists.Store(true)
	}
	return infoOfObject("", &object), err
}

func prefixOf(folder string) string { return keyOf(strings.TrimSuffix(folder, "/") + "/") }

func (b *bucket) list(ctx context.Context, folder, start string, deep bool) (infos []Info, flat bool, _ error) {
	prefix := prefixOf(folder)
	for object := range b.api.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix + start, Recursive: deep}) {
		if object.Err != nil {
			return nil, false, b.failed(object.Err)
		}
		switch name, isFolder := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/"); {
		case name == "":
		case !isFolder:
			infos = append(infos, infoOfObject(name, &object))
		case !deep:
			infos = append(infos, Info{Name: name, Mode: fs.ModeDir})
		}
	}
	return infos, deep, ctx.Err() // the library ends a listing that is stopped as if it were whole
}

func (b *bucket) readRange(ctx context.Context, path string, was Stamp, buffer []byte, offset int64) error {
	body, err := b.openRange(ctx, path, was, offset, int64(len(buffer)))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	_, err = io.ReadFull(body, buffer)
	return err
}

func (b *bucket) openRange(ctx context.Context, path string, was Stamp, offset, length int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	last := offset + length - 1
	options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, last))
	options.Set("If-Match", `"`+was.Version+`"`)
	body, object, header, err := b.api.GetObject(ctx, b.name, keyOf(path), options)
	if err != nil {
		return nil, b.failed(err)
	}
	// Not every server heeds the two headers.
	whole := header.Get("Content-Range") == "" && object.Size == was.Size && was.Size == length
	if infoOfObject("", &object).Version != was.Version {
		err = files.ErrChanged
	} else if got := header.Get("Content-Range"); !whole && got != fmt.Sprintf("bytes %d-%d/%d", offset, last, was.Size) {
		err = fmt.Errorf("the server was asked for the bytes %d-%d of %d, but sent the range %q", offset, last, was.Size, got)
	}
	if err != nil {
		_ = body.Close()
		return nil, err
	}
	return body, nil
}

func (b *bucket) unchanged(ctx context.Context, path string, was Stamp) error {
	return stillIs(was)(b.stat(ctx, path))
}

func (b *bucket) remove(ctx context.Context, path string) error {
	return b.failed(b.api.RemoveObject(ctx, b.name, keyOf(path), minio.RemoveObjectOptions{}))
}
