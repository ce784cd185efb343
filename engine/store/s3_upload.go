package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/partita-etl/partita/engine/files"
)

// S3 takes 10,000 parts. Their size doubles after each 2,000, which allows 484 GiB.
const (
	firstPartBytes = 8 << 20
	partsOfOneSize = 2000
	mostParts      = 10000
)

const mostPartsAtOnce = 6

// multipart is a draft in S3: an upload that has all of its parts, but is not completed.
type multipart struct {
	*bucket
	key   string
	draft *Draft
	mu    sync.Mutex
}

func (b *bucket) stage(ctx context.Context, path string, d *Draft) (_ receiver, err error) {
	d.Upload, err = b.api.NewMultipartUpload(ctx, b.name, keyOf(path), minio.PutObjectOptions{UserMetadata: map[string]string{markHeader: d.Mark}})
	return &multipart{bucket: b, key: keyOf(path), draft: d}, b.failed(err)
}

func (*multipart) shape(number, buffering int) (size, atOnce int, _ error) {
	if number == mostParts {
		return 0, 0, errors.New("an object is at most 484 GiB; write several")
	}
	size = firstPartBytes << (number / partsOfOneSize)
	return size, min(max(buffering/size-1, 1), mostPartsAtOnce), nil
}

func (m *multipart) receive(ctx context.Context, number int, data []byte) error {
	sum := md5.Sum(data) // the one checksum that every server verifies
	options := minio.PutObjectPartOptions{Md5Base64: base64.StdEncoding.EncodeToString(sum[:]), DisableContentSha256: true}
	part, err := m.api.PutObjectPart(ctx, m.name, m.key, m.draft.Upload, number+1, bytes.NewReader(data), int64(len(data)), options)
	if err = m.failed(err); errors.Is(err, fs.ErrNotExist) {
		return errors.New("something else has aborted the upload")
	} else if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.draft.Parts) <= number {
		m.draft.Parts = append(m.draft.Parts, "")
	}
	m.draft.Parts[number] = part.ETag
	return nil
}

// finish has nothing to do, as a part is durable once it is answered.
func (*multipart) finish(context.Context, int64) error { return nil }

func (*multipart) abandon() error { return nil }

func (b *bucket) publish(ctx context.Context, path string, d *Draft) error {
	switch now, err := orAbsent(b.stat(ctx, path)); {
	case err != nil || now.mark == d.Mark:
		return err
	case !d.Replaces && now.Stamp != d.Was:
		return errOvertaken
	}
	failure := b.complete(ctx, path, d)
	if failure == nil {
		return nil
	}
	switch now, err := b.stat(ctx, path); {
	case err == nil && now.mark == d.Mark: // the answer was lost, and the request made again
		return nil
	case errors.Is(failure, files.ErrChanged):
		return errOvertaken
	case errors.Is(failure, fs.ErrNotExist):
		return fmt.Errorf("its new rows are no longer in the upload %s, nor is it the object that was staged", d.Upload)
	}
	return failure
}

func (b *bucket) complete(ctx context.Context, path string, d *Draft) error {
	parts := make([]minio.CompletePart, len(d.Parts))
	for i, tag := range d.Parts {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: tag}
	}
	var condition minio.PutObjectOptions
	if !d.Replaces && d.Was.Exists {
		condition.SetMatchETag(d.Was.Version)
	} else if !d.Replaces {
		condition.SetMatchETagExcept("*")
	}
	_, err := b.api.CompleteMultipartUpload(ctx, b.name, keyOf(path), d.Upload, parts, condition)
	if minio.ToErrorResponse(err).StatusCode == http.StatusNotImplemented { // it takes no condition, so the look just before must do
		_, err = b.api.CompleteMultipartUpload(ctx, b.name, keyOf(path), d.Upload, parts, minio.PutObjectOptions{})
	}
	return b.failed(err)
}

func (b *bucket) discard(ctx context.Context, path string, d *Draft) error {
	if d.Upload == "" {
		return nil
	}
	return b.failed(b.api.AbortMultipartUpload(ctx, b.name, keyOf(path), d.Upload))
}
