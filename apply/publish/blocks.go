package publish

import (
	"cmp"
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/direct"
)

const (
	blockSize = direct.BlockSize
	maxBlocks = 4
)

// blockWriter writes a file in large blocks, behind its caller. A staged file
// must be synced anyway, so where the system allows, the blocks go straight to
// the disk: that spares the page cache's copy, and leaves nothing for the sync to do.
type blockWriter struct {
	file    *os.File
	watch   durable.Watcher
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

func newBlockWriter(file *os.File, watch durable.Watcher) *blockWriter {
	return &blockWriter{file: file, watch: watch}
}

func (w *blockWriter) writeAt(out *os.File, block []byte, offset int64) error {
	return w.watch.Do(durable.Action{Kind: durable.Write, Path: out.Name()}, func() error {
		_, err := out.WriteAt(block, offset)
		return err
	})
}

func (w *blockWriter) Write(p []byte) (int, error) {
	size := len(p)
	if w.blocks == 0 && len(w.block)+size < blockSize { // a small file never needs more
		w.block = append(w.block, p...)
		return size, nil
	}
	if w.blocks == 0 {
		w.start()
	}
	for w.err == nil && len(p) > 0 {
		n := min(len(p), blockSize-len(w.block))
		if w.block, p = append(w.block, p[:n]...), p[n:]; len(w.block) == blockSize {
			w.full <- w.block
			w.offset += blockSize
			w.block = w.nextBlock()
		}
	}
	return size - len(p), w.err
}

func (w *blockWriter) start() {
	w.full, w.emptied = make(chan []byte, maxBlocks), make(chan written, maxBlocks)
	w.block = append(w.nextBlock(), w.block...)
	full := w.full
	w.writer.Go(func() { w.drain(full) })
}

func (w *blockWriter) nextBlock() []byte {
	if w.blocks < maxBlocks && len(w.emptied) == 0 {
		w.blocks++
		return direct.NewBlock()
	}
	done := <-w.emptied
	w.err = cmp.Or(w.err, done.err)
	return done.block[:0]
}

func (w *blockWriter) drain(full <-chan []byte) {
	out := w.file
	if again := direct.Reopen(w.file, os.O_WRONLY); again != nil {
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
		offset += blockSize
		w.emptied <- written{block, err}
	}
}

// stop waits for the blocks that are on their way.
func (w *blockWriter) stop() {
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
func (w *blockWriter) Close() error {
	if w.stop(); w.err == nil {
		w.err = w.writeAt(w.file, w.block, w.offset)
	}
	return w.err
}
