package message

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/partita-etl/partita/engine/vector"
)

// A frame is a message in a spool or a saved copy: a head, and then its key, tag and body.
// The head has its part, position, time and shape, and the length of those three, with -1 for null.
const (
	lengthsAt = 4 + 8 + 8 + 1
	headBytes = lengthsAt + 3*4
)

var errDamaged = errors.New("the file of kept messages is damaged")

func appendFrame(dst []byte, m *Message) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(m.Part))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(m.Position))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(m.Time))
	dst = append(dst, byte(vector.Bit(m.Shapeless)))
	for _, value := range [...][]byte{m.Key, m.Tag, m.Body} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(value))-uint32(vector.Bit(value == nil)))
	}
	return append(append(append(dst, m.Key...), m.Tag...), m.Body...)
}

// Frames reads the messages of a spool.
type Frames struct {
	from *bufio.Reader
	room []byte
	// Lead, if set, is put before each body.
	Lead []byte
}

const slabBytes = 256 << 10

// ReadFrames returns a reader at the first.
func ReadFrames(from io.Reader) *Frames { return &Frames{from: bufio.NewReaderSize(from, slabBytes)} }

// Next reads one, whose bytes are the caller's to keep, or returns io.EOF.
func (f *Frames) Next(m *Message) error {
	peeked, err := f.from.Peek(headBytes)
	if len(peeked) > 0 && errors.Is(err, io.EOF) {
		return errDamaged
	} else if err != nil {
		return err
	}
	head, order := [headBytes]byte(peeked), binary.LittleEndian
	_, _ = f.from.Discard(headBytes) // they are buffered
	m.Part, m.Position, m.Time, m.Shapeless = int32(order.Uint32(head[:])), int64(order.Uint64(head[4:])), int64(order.Uint64(head[12:])), head[20] != 0
	if m.Key, err = f.value(head[lengthsAt:], nil); err == nil {
		m.Tag, err = f.value(head[lengthsAt+4:], nil)
	}
	if err == nil {
		m.Body, err = f.value(head[lengthsAt+8:], f.Lead)
	}
	return err
}

func (f *Frames) value(length, lead []byte) (value []byte, _ error) {
	n := int(int32(binary.LittleEndian.Uint32(length)))
	if n == -1 {
		return nil, nil
	} else if n < 0 || n > MaxBytes {
		return nil, errDamaged
	}
	if n += len(lead); n >= len(f.room) {
		f.room = make([]byte, max(n, slabBytes))
	}
	value, f.room = f.room[:n:n], f.room[n:]
	_, err := io.ReadFull(f.from, value[copy(value, lead):])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errDamaged
	}
	return value, err
}

// Save writes all of an inbox's messages, after a frame with the names of its parts.
func Save(ctx context.Context, inbox Inbox, to io.Writer) error {
	frames := appendFrame(nil, &Message{Body: []byte(strings.Join(inbox.Parts(), "\x00"))})
	for {
		if _, err := to.Write(frames); err != nil {
			return err
		}
		messages, err := inbox.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		frames = frames[:0]
		for i := range messages {
			if err := checkSize(inbox.Parts(), &messages[i]); err != nil {
				return err
			}
			frames = appendFrame(frames, &messages[i])
		}
	}
}

// Saved returns the inbox that Save wrote.
func Saved(from io.Reader) (Inbox, error) {
	s := &saved{frames: ReadFrames(from)}
	if err := s.frames.Next(&s.ahead); errors.Is(err, io.EOF) {
		return nil, errDamaged
	} else if err != nil {
		return nil, err
	}
	s.parts = strings.Split(string(s.ahead.Body), "\x00")
	s.err = s.frames.Next(&s.ahead)
	return s, nil
}

type saved struct {
	frames *Frames
	parts  []string
	ahead  Message
	err    error // in its place
}

func (s *saved) Parts() []string { return s.parts }
func (s *saved) Size() int       { return 2 * slabBytes }
func (s *saved) Close()          {}

func (s *saved) Next(context.Context) (messages []Message, _ error) {
	if s.err != nil {
		return nil, s.err
	} else if s.ahead.Part < 0 || int(s.ahead.Part) >= len(s.parts) {
		return nil, errDamaged
	}
	for size, part := 0, s.ahead.Part; s.err == nil && s.ahead.Part == part && size < slabBytes; s.err = s.frames.Next(&s.ahead) {
		messages, size = append(messages, s.ahead), size+headBytes+s.ahead.size()
	}
	return messages, nil
}
