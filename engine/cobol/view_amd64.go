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
