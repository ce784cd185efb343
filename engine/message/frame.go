package message

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/vector"
)

// A frame is a message in a spool or a saved copy: seven varints, and then its key, tag and body.
// They are its part, position, time and shape, and the length of those three, with -1 for null.
type head [7]int64

var errDamaged = errors.New("the file of kept messages is damaged")

func lengthOf(value []byte) int64 { return int64(len(value)) - vector.Bit(value == nil) }

func appendFrame(dst []byte, m *Message) []byte {
	for _, n := range (head{int64(m.Part), m.Position, m.Time, vector.Bit(m.Shapeless), lengthOf(m.Key), lengthOf(m.Tag), lengthOf(m.Body)}) {
		dst = binary.AppendVarint(dst, n)
	}
	return append(append(append(dst, m.Key...), m.Tag...), m.Body...)
}

// cutFrame reads the frame at the start of some bytes, and returns its size, or 0 if they have only a part of it.
func cutFrame(data []byte, m *Message) (size int, _ error) {
	var h head
	for i := range h {
		var n int
		if h[i], n = binary.Varint(data[size:]); n == 0 {
			return 0, nil
		} else if n < 0 {
			return 0, errDamaged
		}
		size += n
	}
	var values [3][]byte
	for i, n := range h[len(h)-len(values):] {
		if n < -1 || n > MaxBytes {
			return 0, errDamaged
		} else if end := size + int(n); end > len(data) {
			return 0, nil
		} else if n >= 0 {
			values[i], size = data[size:end:end], end
		}
	}
	*m = Message{Part: int32(h[0]), Position: h[1], Time: h[2], Shapeless: h[3] != 0, Key: values[0], Tag: values[1], Body: values[2]}
	return size, nil
}

// Frames reads the messages of a spool.
type Frames struct {
	From io.Reader
	rest []byte // the start of the next
}

// Page is some messages, and the storage of their bytes.
type Page struct {
	Messages []Message
	data     []byte
}

const pageBytes = 256 << 10

// Read fills a page, which may have been used before, with at least one message, or returns io.EOF.
func (f *Frames) Read(p *Page) error {
	for p.Messages = p.Messages[:0]; len(p.Messages) == 0; {
		p.data = vector.Resize(p.data, max(pageBytes, 2*len(f.rest)))
		kept := copy(p.data, f.rest)
		read, err := io.ReadFull(f.From, p.data[kept:])
		if errors.Is(err, io.EOF) && kept > 0 {
			return errDamaged
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		unread := p.data[:kept+read]
		for size := 1; size > 0; unread = unread[size:] {
			var m Message
			if size, err = cutFrame(unread, &m); err != nil {
				return err
			} else if size > 0 {
				p.Messages = append(p.Messages, m)
			}
		}
		f.rest = append(f.rest[:0], unread...)
	}
	return nil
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
	s := &saved{frames: Frames{From: from}}
	if err := s.frames.Read(&s.page); errors.Is(err, io.EOF) {
		return nil, errDamaged
	} else if err != nil {
		return nil, err
	}
	s.parts, s.page.Messages = strings.Split(string(s.page.Messages[0].Body), "\x00"), s.page.Messages[1:]
	return s, nil
}

type saved struct {
	frames Frames
	parts  []string
	page   Page
}

func (s *saved) Parts() []string { return s.parts }
func (s *saved) Size() int       { return cap(s.page.data) }
func (s *saved) Close()          {}

func (s *saved) Next(context.Context) ([]Message, error) {
	if len(s.page.Messages) == 0 {
		s.page = Page{} // the last is the caller's
		if err := s.frames.Read(&s.page); err != nil {
			return nil, err
		}
	}
	messages, part := s.page.Messages, s.page.Messages[0].Part
	if part < 0 || int(part) >= len(s.parts) {
		return nil, errDamaged
	}
	if end := slices.IndexFunc(messages, func(m Message) bool { return m.Part != part }); end >= 0 {
		messages = messages[:end]
	}
	s.page.Messages = s.page.Messages[len(messages):]
	return messages, nil
}
