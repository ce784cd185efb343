//go:build !purego

#include "textflag.h"

// A shuffle gives zero for a negative index. So a byte collects the rows of its half of the table
// up to its own, and their differences add up to its character.
#define ROW(n) \
	VMOVDQU (32*n)(AX), Y4; \
	VMOVDQU (32*n+256)(AX), Y5; \
	VPSHUFB Y0, Y4, Y4; \
	VPSHUFB Y1, Y5, Y5; \
	VPSUBSB Y15, Y0, Y0; \
	VPSUBSB Y15, Y1, Y1; \
	VPXOR   Y4, Y2, Y2; \
	VPXOR   Y5, Y3, Y3

#define SPLAT(value, x, y) \
	MOVL         $value, BX; \
	VMOVD        BX, x; \
	VPBROADCASTB x, y

// func translateAVX2(table *asciiTable, src, text, solid, foreign []byte)
TEXT ·translateAVX2(SB), NOSPLIT, $0-104
	MOVQ  table+0(FP), AX
	MOVQ  src_base+8(FP), SI
	MOVQ  src_len+16(FP), CX
	MOVQ  text_base+32(FP), DI
	MOVQ  solid_base+56(FP), R8
	MOVQ  foreign_base+80(FP), R9
	SPLAT(0x10, X15, Y15)
	SPLAT(0x80, X14, Y14)
	SPLAT(0x20, X13, Y13)
	SHRQ  $5, CX
	JZ    done

block:
	VMOVDQU   (SI), Y0
	VPXOR     Y14, Y0, Y1
	VPXOR     Y2, Y2, Y2
	VPXOR     Y3, Y3, Y3
	ROW(0)
	ROW(1)
	ROW(2)
	ROW(3)
	ROW(4)
	ROW(5)
	ROW(6)
	ROW(7)
	VPXOR     Y3, Y2, Y2
	VMOVDQU   Y2, (DI)
	VPMOVMSKB Y2, BX
	MOVL      BX, (R9)
	VPOR      Y13, Y2, Y2
	VPCMPEQB  Y13, Y2, Y2
	VPMOVMSKB Y2, BX
	NOTL      BX
	MOVL      BX, (R8)
	ADDQ      $32, SI
	ADDQ      $32, DI
	ADDQ      $4, R8
	ADDQ      $4, R9
	DECQ      CX
	JNZ       block

done:
	VZEROUPPER
	RET
