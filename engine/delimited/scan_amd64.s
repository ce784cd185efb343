//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MASK sets a bit in out for each byte of the block (Y0, Y1) that equals those of pattern.
#define MASK(pattern, out) \
	VPCMPEQB  pattern, Y0, Y2 \
	VPCMPEQB  pattern, Y1, Y3 \
	VPMOVMSKB Y2, out         \
	VPMOVMSKB Y3, AX          \
	SHLQ      $32, AX         \
	ORQ       AX, out

// END moves the lowest bit of R9 to an entry of the list at BX.
#define END(offset) \
	TZCNTQ R9, AX         \
	BLSRQ  R9, R9         \
	ADDL   CX, AX         \
	MOVL   AX, offset(BX)

#define FOUR_ENDS(offset) \
	END(offset)   \
	END(offset+4) \
	END(offset+8) \
	END(offset+12)

// func scanBlocksAVX2(s *scan, data []byte, ends []uint32) int
// It is scanBlocksPortable, 32 bytes to an instruction.
TEXT ·scanBlocksAVX2(SB), NOSPLIT, $0-64
	MOVQ         s+0(FP), DX
	MOVQ         data_base+8(FP), SI
	MOVQ         ends_base+32(FP), DI
	VPBROADCASTB (scan_marks+marks_delimiter)(DX), Y8
	VPBROADCASTB (scan_marks+marks_newline)(DX), Y9
	VPBROADCASTB (scan_marks+marks_quote)(DX), Y10
	MOVL         $0x0d, AX
	VMOVD        AX, X11
	VPBROADCASTB X11, Y11
	VPCMPEQB     X12, X12, X12
	VPXOR        Y13, Y13, Y13          // every byte seen, or-ed
	MOVQ         scan_inQuotes(DX), R12
	MOVQ         scan_afterEnd(DX), R13
	MOVQ         scan_afterClose(DX), R14
	XORL         CX, CX                 // the block's offset
	JMP          test

block:
	VMOVDQU (SI)(CX*1), Y0
	VMOVDQU 32(SI)(CX*1), Y1
	VPOR    Y0, Y13, Y13
	VPOR    Y1, Y13, Y13
	MASK(Y10, R8)                       // quotes
	MASK(Y8, R9)                        // delimiters
	MASK(Y9, R10)                       // newlines
	MASK(Y11, R11)                      // carriage returns
	MOVQ    scan_noQuotes(DX), AX
	ANDNQ   R8, AX, R8
	ORQ     R8, scan_quotes(DX)
	ORQ     R10, R9

	// Multiplying by all ones, without carries, sets each bit that follows an odd number of quotes.
	VMOVQ      R8, X2
	VPCLMULQDQ $0, X12, X2, X2
	VMOVQ      X2, BX
	XORQ       R12, BX                  // inside quotes
	MOVQ       BX, R12
	SARQ       $63, R12

	ANDNQ R11, R10, R15
	ANDNQ R15, BX, R15                  // carriage returns outside quotes
	ORQ   R10, R11
	MOVQ  scan_afterReturn(DX), AX
	LEAQ  (AX)(R15*2), AX
	SHRQ  $63, R15
	MOVQ  R15, scan_afterReturn(DX)
	ANDNQ AX, R11, R15                  // what follows one, other than a line's end
	ORQ   R9, R11
	ORQ   R8, R11                       // what may follow a closing quote

	POPCNTQ R10, AX
	ADDQ    AX, scan_lines(DX)
	ANDNQ   R10, BX, R10
	POPCNTQ R10, AX
	ADDQ    AX, scan_records(DX)

	ANDNQ R9, BX, R9                    // field ends
	ANDNQ R8, BX, R10                   // closing quotes
	ANDQ  BX, R8                        // opening quotes
	LEAQ  (R14)(R10*2), BX              // after a closing quote
	SHRQ  $63, R10
	MOVQ  R10, R14
	LEAQ  (R13)(R9*2), R10              // after a field end
	MOVQ  R9, R13
	SHRQ  $63, R13
	ORQ   BX, R10
	ANDNQ R8, R10, R10
	ANDNQ BX, R11, R11
	ORQ   R10, R11
	ORQ   R15, R11
	ORQ   R11, scan_stray(DX)
	ANDQ  BX, R8
	ORQ   R8, scan_doubled(DX)

	// Writing more entries than there are ends costs less than a mispredicted loop.
	MOVQ    DI, BX
	POPCNTQ R9, AX
	LEAQ    (DI)(AX*4), DI
	FOUR_ENDS(0)
	FOUR_ENDS(16)

more:
	FOUR_ENDS(32)
	ADDQ  $16, BX
	TESTQ R9, R9
	JNZ   more
	ADDQ  $64, CX

test:
	CMPQ CX, data_len+16(FP)
	JLT  block

	MOVQ      R12, scan_inQuotes(DX)
	MOVQ      R13, scan_afterEnd(DX)
	MOVQ      R14, scan_afterClose(DX)
	VPMOVMSKB Y13, AX
	ORQ       AX, scan_nonASCII(DX)
	SUBQ      ends_base+32(FP), DI
	SHRQ      $2, DI
	MOVQ      DI, ret+56(FP)
	VZEROUPPER
	RET
