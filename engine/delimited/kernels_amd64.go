//go:build !purego

package delimited

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPCLMULQDQ && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

//go:noescape
func scanBlocksAVX2(s *scan, data []byte, ends []uint32) int

func scanBlocks(s *scan, data []byte, ends []uint32) int {
	if hasAVX2 {
		return scanBlocksAVX2(s, data, ends)
	}
	return scanBlocksPortable(s, data, ends)
}

//go:noescape
func joinCellsAVX2(j *joining, out []byte)

func joinCells(j *joining, out []byte) {
	if hasAVX2 {
		joinCellsAVX2(j, out)
	} else {
		joinCellsPortable(j, out)
	}
}
