package queue

import (
	"bytes"
	"encoding/binary"
	"math"
)

// The library settles one message to a frame. The protocol settles a range in one, which costs a broker a fraction as much, and which a kill cannot split.

const (
	frameHeader = 8
	// What a receiver's disposition has around the ID of its first delivery: its descriptor and the head of its list;
	// and that it has no last, is settled, and is accepted.
	dispositionHead = "\x00\x53\x15\xd0"
	fiveAsReceiver  = "\x00\x00\x00\x05\x41"
	noLast          = "\x40"
	settledAccepted = "\x41\x00\x53\x24\x45"
)

// The encodings of an unsigned number.
const (
	uintZero  = 0x43
	uintSmall = 0x52
	uintWhole = 0x70
)

// acceptance is a range of deliveries.
type acceptance struct {
	channel     uint16
	first, last uint32
}

// acceptanceIn reports whether a frame accepts one delivery, in just the form that the library gives that.
func acceptanceIn(frame []byte) (a acceptance, _ bool) {
	const fieldsAt = frameHeader + len(dispositionHead) + 4
	if len(frame) < fieldsAt || !bytes.HasPrefix(frame[frameHeader:], []byte(dispositionHead)) {
		return a, false
	}
	id, isReceivers := bytes.CutPrefix(frame[fieldsAt:], []byte(fiveAsReceiver))
	id, accepts := bytes.CutSuffix(id, []byte(noLast+settledAccepted))
	switch {
	case len(id) == 2 && id[0] == uintSmall:
		a.first = uint32(id[1])
	case len(id) == 5 && id[0] == uintWhole:
		a.first = binary.BigEndian.Uint32(id[1:])
	case len(id) != 1 || id[0] != uintZero:
		return a, false
	}
	return acceptance{binary.BigEndian.Uint16(frame[6:]), a.first, a.first}, isReceivers && accepts
}

func (a acceptance) appendFrame(dst []byte) []byte {
	const list = len(fiveAsReceiver) + 2*5 + len(settledAccepted)
	dst = binary.BigEndian.AppendUint32(dst, uint32(frameHeader+len(dispositionHead)+4+list))
	dst = binary.BigEndian.AppendUint16(append(dst, frameHeader/4, 0), a.channel)
	dst = binary.BigEndian.AppendUint32(append(dst, dispositionHead...), uint32(list))
	dst = binary.BigEndian.AppendUint32(append(append(dst, fiveAsReceiver...), uintWhole), a.first)
	dst = binary.BigEndian.AppendUint32(append(dst, uintWhole), a.last)
	return append(dst, settledAccepted...)
}

// ranges is some frames, with neighbouring acceptances joined. Any other frame stays as it is.
type ranges struct {
	frames []byte
	open   *acceptance
}

func (r *ranges) add(frame []byte) {
	a, accepts := acceptanceIn(frame)
	switch {
	case accepts && r.open != nil && a.channel == r.open.channel && r.open.last < math.MaxUint32 && a.first == r.open.last+1:
		r.open.last++
	case accepts:
		r.frames, r.open = r.bytes(), new(a)
	default:
		r.frames, r.open = append(r.bytes(), frame...), nil
	}
}

// bridge joins an acceptance and a later one, where those are all that there is and are the ends of so many deliveries.
func (r *ranges) bridge(count int) bool {
	if r.open == nil || r.open.first != r.open.last || count < 2 || uint64(count-1) > uint64(r.open.last) {
		return false
	}
	first := r.open.last - uint32(count-1)
	if !bytes.Equal(r.frames, acceptance{r.open.channel, first, first}.appendFrame(nil)) {
		return false
	}
	r.frames, r.open.first = nil, first
	return true
}

func (r *ranges) bytes() []byte {
	if r.open == nil {
		return r.frames
	}
	return r.open.appendFrame(r.frames)
}
