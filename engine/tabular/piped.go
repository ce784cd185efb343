package tabular

import (
	"cmp"
	"errors"
	"io"
)

// Piped returns an input that is no file, and can be read only once, from its start. What it fails with is shown as it is.
func Piped(name string, open func() (io.ReadCloser, error)) *File {
	return &File{Name: name, pipe: open}
}

// IsPiped reports whether the input can be had only from OpenBytes or OpenText.
func (f *File) IsPiped() bool { return f.pipe != nil }

// pipeStream prefers the pipe's own failure to what a decompressor makes of it.
type pipeStream struct {
	fileStream
	pipe    io.ReadCloser
	failure error
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (f *File) openPipe(c Compression) (_ io.ReadCloser, err error) {
	s := &pipeStream{fileStream: fileStream{file: f, compression: cmp.Or(c, Uncompressed)}}
	if s.pipe, err = f.pipe(); err != nil {
		return nil, err
	}
	if s.bytes, err = s.compression.Decompress(readerFunc(s.readPipe)); err != nil {
		return nil, errors.Join(cmp.Or(s.failure, s.failed(err)), s.pipe.Close())
	}
	return s, nil
}

func (s *pipeStream) readPipe(p []byte) (int, error) {
	n, err := s.pipe.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

func (s *pipeStream) Read(p []byte) (int, error) {
	n, err := s.bytes.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.failed(err)
	}
	if err != nil && s.failure != nil {
		err = s.failure
	}
	return n, err
}

func (s *pipeStream) Close() error { return errors.Join(s.pipe.Close(), s.bytes.Close()) }
