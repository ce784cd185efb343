//go:build !amd64 || purego

package cobol

func translate(table *asciiTable, src, text, solid, foreign []byte) {
	translatePortable(table, src, text, solid, foreign)
}

func unpackSound([]int64, []byte, []int32, int, int, int64, int64) int { return 0 }
