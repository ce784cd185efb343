package direct

import (
	"cmp"
	"errors"
	"os"
	"sync"
	"syscall"
)

const maxBlocks = 4

// Writer writes a file in large blocks, behind its caller. Where the system allows, they go straight to
// the disk: that spares the page cache's copy, and leaves nothing for a sync to do.
type Writer struct {
	file    *os.File
	around  func(write func() error) error
	block   []byte
	blocks  int // made so far
	offset  int64
	full    chan []byte
	emptied chan written
	writer  sync.WaitGroup
	err     error
}

type written struct {
	block []byte
	err   error
}

// NewWriter writes from a file's start, and makes each write through a function. It must be closed or stopped.
func NewWriter(file *os.File, around func(write func() error) error) *Writer {
	return &Writer{file: file, around: around}
}

func (w *Writer) writeAt(out *os.File, block []byte, offset int64) error {
	return w.around(func() error {
		_, err := out.WriteAt(block, offset)
		return err
	})
}

func (w *Writer) Write(p []byte) (int, error) {
	size := len(p)
	if w.blocks == 0 && len(w.block)+size < BlockSize { // a small file never needs more
		w.block = append(w.block, p...)
		return size, nil
	}
	if w.blocks == 0 {
		w.start()
	}
	for w.err == nil && len(p) > 0 {
		n := min(len(p), BlockSize-len(w.block))
		if w.block, p = append(w.block, p[:n]...), p[n:]; len(w.block) == BlockSize {
			w.full <- w.block
			w.offset += BlockSize
			w.block = w.nextBlock()
		}
	}
	return size - len(p), w.err
}

func (w *Writer) start() {
	w.full, w.emptied = make(chan []byte, maxBlocks), make(chan written, maxBlocks)
	w.block = append(w.nextBlock(), w.block...)
	full := w.full
	w.writer.Go(func() { w.drain(full) })
}

func (w *Writer) nextBlock() []byte {
	if w.blocks < maxBlocks && len(w.emptied) == 0 {
		w.blocks++
		return NewBlock()
	}
	done := <-w.emptied
	w.err = cmp.Or(w.err, done.err)
	return done.block[:0]
}

func (w *Writer) drain(full <-chan []byte) {
	out := w.file
	if again := Reopen(w.file, os.O_WRONLY); again != nil {
		defer func() { _ = again.Close() }()
		out = again
	}
	var offset int64
	for block := range full {
		err := w.writeAt(out, block, offset)
		if errors.Is(err, syscall.EINVAL) && out != w.file { // the file system wants another alignment
			out = w.file
			err = w.writeAt(out, block, offset)
		}
		offset += BlockSize
		w.emptied <- written{block, err}
	}
}

// Stop waits for the blocks that are on their way.
func (w *Writer) Stop() {
	if w.full == nil {
		return
	}
	close(w.full)
	w.full = nil
	w.writer.Wait()
	for len(w.emptied) > 0 {
		w.err = cmp.Or(w.err, (<-w.emptied).err)
	}
}

// Close writes all that is left. It does not close the file.
func (w *Writer) Close() error {
	if w.Stop(); w.err == nil {
		w.err = w.writeAt(w.file, w.block, w.offset)
	}
	return w.err
}
