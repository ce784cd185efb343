//go:build !amd64 || purego

package delimited

func scanBlocks(s *scan, data []byte, ends []uint32) int { return scanBlocksPortable(s, data, ends) }

func joinCells(j *joining, out []byte) { joinCellsPortable(j, out) }
