package message

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"
)

func TestAFrameMayBeLargerThanAPage(t *testing.T) {
	sent := []Message{{Body: []byte("a")}, {Key: []byte{}, Body: bytes.Repeat([]byte("b"), 3*pageBytes)}, {Position: 1 << 50}}
	var spool []byte
	for i := range sent {
		spool = appendFrame(spool, &sent[i])
	}
	var got []Message
	frames, err := Frames{From: bytes.NewReader(spool)}, error(nil)
	for err == nil {
		var page Page
		err = frames.Read(&page)
		got = append(got, page.Messages...)
	}
	if !errors.Is(err, io.EOF) || !reflect.DeepEqual(sent, got) {
		t.Errorf("%d messages came back, and then: %v", len(got), err)
	}
}

// A message comes back as it was. Any other bytes are frames or are damaged, and a frame that is cut short is never the end.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("key"), []byte{}, int64(-1), 3)
	f.Fuzz(func(t *testing.T, key, body []byte, position int64, cut int) {
		sent, got := Message{Part: 1, Position: position, Time: -position, Key: key, Body: body}, Page{}
		frame := appendFrame(nil, &sent)
		frames := Frames{From: bytes.NewReader(frame)}
		if err := frames.Read(&got); err != nil || !reflect.DeepEqual([]Message{sent}, got.Messages) || !errors.Is(frames.Read(&got), io.EOF) {
			t.Fatalf("sent %v, got %v: %v", sent, got, err)
		}
		if cut > 0 && cut < len(frame) && !errors.Is((&Frames{From: bytes.NewReader(frame[:cut])}).Read(&got), errDamaged) {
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
