//go:build !amd64 || purego

package cobol

func translate(table *asciiTable, src, text, solid, foreign []byte) {
	translatePortable(table, src, text, solid, foreign)
}
