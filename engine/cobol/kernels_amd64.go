//go:build !purego

package cobol

import "golang.org/x/sys/cpu"

//go:noescape
func translateAVX2(table *asciiTable, src, text, solid, foreign []byte)

func translate(table *asciiTable, src, text, solid, foreign []byte) {
	if cpu.X86.HasAVX2 {
		translateAVX2(table, src, text, solid, foreign)
	} else {
		translatePortable(table, src, text, solid, foreign)
	}
}

//go:noescape
func unpackAVX2(values []int64, data *byte, at []int32, offset int, reversed uint64, low, high int64) (sound bool)

// unpackSound reads as many of the first packed numbers as it can vouch for, which is a multiple of four.
func unpackSound(values []int64, data []byte, at []int32, offset, size int, low, high int64) int {
	// The shuffle that reverses a field's bytes, and clears the rest of its word.
	reversed := uint64(0x0001020304050607)>>(64-8*size) | uint64(0x8080808080808080)<<(8*size)
	if at = at[:len(at)&^3]; len(at) == 0 || !cpu.X86.HasAVX2 || !unpackAVX2(values, &data[0], at, offset, reversed, low, high) {
		return 0
	}
	return len(at)
}
