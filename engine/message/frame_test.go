package message

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"
)

// A message comes back as it was. Any other bytes are frames or are damaged, and a frame that is cut short is never the end.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("key"), []byte{}, int64(-1), 3)
	f.Fuzz(func(t *testing.T, key, body []byte, position int64, cut int) {
		sent, got := Message{Part: 1, Position: position, Time: -position, Key: key, Body: body}, Message{}
		frame := appendFrame(nil, &sent)
		frames := ReadFrames(bytes.NewReader(frame))
		if err := frames.Next(&got); err != nil || !reflect.DeepEqual(sent, got) || !errors.Is(frames.Next(&got), io.EOF) {
			t.Fatalf("sent %v, got %v: %v", sent, got, err)
		}
		if cut > 0 && cut < len(frame) && !errors.Is(ReadFrames(bytes.NewReader(frame[:cut])).Next(&got), errDamaged) {
			t.Fatal("a part of a frame was not found damaged")
		}
		inbox, err := Saved(bytes.NewReader(body))
		for err == nil {
			_, err = inbox.Next(t.Context())
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, errDamaged) {
			t.Fatal(err)
		}
	})
}
