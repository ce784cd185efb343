package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/minio/minio-go/v7"
)

// RemoveAll removes the objects below a folder in S3, and the uploads there that killed processes have left.
func (c *Client) RemoveAll(ctx context.Context, folder string) error {
	if err := c.CheckName(folder); err != nil {
		return err
	}
	return c.persist(ctx, folder, func(conn *connection, path string) error {
		b, isS3 := conn.backend.(*bucket)
		if !isS3 {
			return errors.ErrUnsupported
		}
		return b.removeAll(ctx, prefixOf(path))
	})
}

func (b *bucket) removeAll(ctx context.Context, prefix string) error {
	var failure error
	for upload := range b.api.ListIncompleteUploads(ctx, b.name, prefix, true) {
		if upload.Err == nil {
			upload.Err = b.api.AbortMultipartUpload(ctx, b.name, upload.Key, upload.UploadID)
		}
		failure = cmp.Or(failure, unlessAbsent(b.failed(upload.Err)))
	}
	removals, err := b.api.RemoveObjectsWithIter(ctx, b.name, func(yield func(minio.ObjectInfo) bool) {
		for object := range b.api.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
			if failure = cmp.Or(failure, b.failed(object.Err)); object.Err != nil || !yield(object) {
				return
			}
		}
	}, minio.RemoveObjectsOptions{})
	if err != nil {
		return b.failed(err)
	}
	for removal := range removals {
		failure = cmp.Or(failure, unlessAbsent(b.failed(removal.Err)))
	}
	return cmp.Or(failure, ctx.Err())
}
