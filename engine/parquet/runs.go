package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"

	"github.com/partita-etl/partita/engine/vector"
)

const errShortPage = damage("a page ends before its values do")

// runs reads small numbers that are stored as repeats and as packed bits. The
// library's reader is not used, since it allocates whatever count a run states.
type runs struct {
	data  []byte // followed by Slack
	width uint

	left     int // in the present run
	packed   bool
	repeated int32
	numbers  []int32
	taken    int // of numbers; those after were unpacked early
}

func (r *runs) start(data []byte, width uint) {
	*r = runs{data: data, width: width, numbers: r.numbers[:0]}
}

// next returns n more numbers, which last until the next call.
func (r *runs) next(n int) ([]int32, error) {
	numbers := vector.Extend(r.numbers[:copy(r.numbers, r.numbers[r.taken:])], n+8)
	have := len(numbers) - n - 8
	for have < n {
		if r.left == 0 {
			if err := r.nextRun(); err != nil {
				return nil, err
			}
		}
		count := min(r.left, n-have)
		if r.packed {
			count = min(r.left, (count+7)&^7)
			unpack(numbers[have:have+count], r.data, r.width)
			r.data = r.data[bitpack.ByteCount(uint(count)*r.width):]
		} else {
			run, repeated := numbers[have:have+count], r.repeated
			for i := range run {
				run[i] = repeated
			}
		}
		have, r.left = have+count, r.left-count
	}
	r.numbers, r.taken = numbers[:have], n
	return numbers[:n], nil
}

func (r *runs) nextRun() error {
	header, size := binary.Uvarint(r.data)
	if size <= 0 || header > 1<<32 {
		return errShortPage
	}
	r.data, r.left, r.packed, r.repeated = r.data[size:], int(header>>1), header&1 != 0, 0
	switch size := bitpack.ByteCount(r.width); {
	case r.packed && r.width == 0:
		r.left, r.packed = 8*r.left, false
	case r.packed:
		r.left = min(8*r.left, 8*len(r.data)/int(r.width)) // the last run may lack its padding
	case size > len(r.data):
		return errShortPage
	default:
		var word [4]byte
		copy(word[:], r.data[:size])
		r.data, r.repeated = r.data[size:], int32(binary.LittleEndian.Uint32(word[:]))
	}
	return nil
}

// unpack shows the library the Slack after data, since its portable code reads whole words.
func unpack[T bitpack.Int](numbers []T, data []byte, width uint) {
	bitpack.Unpack(numbers, data[:cap(data)], width)
}

// cutSized splits off bytes that follow their count.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
