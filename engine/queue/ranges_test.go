package queue

import (
	"bytes"
	"encoding/hex"
	"testing"
)

func frameOf(t testing.TB, digits string) []byte {
	frame, err := hex.DecodeString(digits)
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

// The frames are spelt out from the standard's disposition: role, first, last, settled and state.
func TestNeighbouringAcceptancesAreJoined(t *testing.T) {
	const (
		zero     = "0000001c02000000" + "005315d00000000c00000005" + "41" + "43" + "40" + "41" + "00532445"
		one      = "0000001d02000000" + "005315d00000000d00000005" + "41" + "5201" + "40" + "41" + "00532445"
		far      = "0000002002000000" + "005315d00000001000000005" + "41" + "7000000100" + "40" + "41" + "00532445"
		released = "0000002002000000" + "005315d00000001000000005" + "41" + "7000000101" + "40" + "41" + "00532645"
		head     = "0000002402000000" + "005315d00000001400000005" + "41"
	)
	var r ranges
	for _, frame := range []string{zero, one, far, released} {
		r.add(frameOf(t, frame))
	}
	want := head + "7000000000" + "7000000001" + "4100532445" + head + "7000000100" + "7000000100" + "4100532445" + released
	if got := hex.EncodeToString(r.bytes()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheEndsOfJustSoManyAreBridged(t *testing.T) {
	const (
		one  = "0000001d02000000" + "005315d00000000d00000005" + "41" + "5201" + "40" + "41" + "00532445"
		five = "0000001d02000000" + "005315d00000000d00000005" + "41" + "5205" + "40" + "41" + "00532445"
		all  = "0000002402000000" + "005315d00000001400000005" + "41" + "7000000001" + "7000000005" + "4100532445"
	)
	for count := range 9 {
		var r, alone ranges
		r.add(frameOf(t, one))
		r.add(frameOf(t, five))
		alone.add(frameOf(t, five))
		if bridged := r.bridge(count); bridged != (count == 5) || bridged != (hex.EncodeToString(r.bytes()) == all) || alone.bridge(count) {
			t.Errorf("%d deliveries give %x", count, r.bytes())
		}
	}
}

func FuzzRanges(f *testing.F) {
	f.Add(frameOf(f, "0000001c02000000005315d00000000c000000054143404100532445"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		var r ranges
		if r.add(frame); !bytes.Equal(r.bytes(), frame) && !bytes.HasSuffix(frame, []byte(settledAccepted)) {
			t.Fatalf("%x has become %x", frame, r.bytes())
		}
	})
}
