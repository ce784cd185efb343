//go:build !purego

#include "textflag.h"

#define WORDS(value, x, y) \
	MOVQ         value, BX; \
	VMOVQ        BX, x; \
	VPBROADCASTQ x, y

// func unpackAVX2(values []int64, data *byte, at []int32, offset int, reversed uint64, low, high int64) (sound bool)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-89
	MOVQ values_base+0(FP), DI
	MOVQ data+24(FP), SI
	ADDQ offset+56(FP), SI
	MOVQ at_base+32(FP), DX
	MOVQ at_len+40(FP), CX

	// The second word of each half is shuffled from eight bytes further on.
	WORDS(reversed+64(FP), X15, Y15)
	WORDS($0x0808080808080808, X0, Y0)
	VPSLLDQ $8, Y0, Y0
	VPADDB  Y0, Y15, Y15
	WORDS(low+72(FP), X14, Y14)
	WORDS(high+80(FP), X13, Y13)
	WORDS($0x0f0f0f0f0f0f0f0f, X12, Y12)
	WORDS($0x0909090909090909, X11, Y11)
	WORDS($0x000a000a000a000a, X10, Y10)
	WORDS($0x6401640164016401, X9, Y9)
	WORDS($0x2710000127100001, X8, Y8)
	WORDS($100000000, X7, Y7)
	WORDS($0x4fff, X6, Y6)               // a bit for each nibble that is no sign
	VPXOR Y5, Y5, Y5                     // whatever is wrong

four:
	MOVLQSX     (DX), R8
	MOVLQSX     4(DX), R9
	MOVLQSX     8(DX), R10
	MOVLQSX     12(DX), R11
	VMOVQ       (SI)(R8*1), X0
	VPINSRQ     $1, (SI)(R9*1), X0, X0
	VMOVQ       (SI)(R10*1), X1
	VPINSRQ     $1, (SI)(R11*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VPSHUFB     Y15, Y0, Y0

	// Y3 is all ones for a minus: of C, D and F, only D ends in 01.
	VPSLLQ   $60, Y0, Y3
	VPSRLQ   $60, Y3, Y2
	VPSRLVQ  Y2, Y6, Y2
	VPSLLQ   $63, Y2, Y2
	VPOR     Y2, Y5, Y5
	VPSLLQ   $2, Y3, Y2
	VPSLLQ   $3, Y3, Y3
	VPANDN   Y3, Y2, Y3
	VPXOR    Y2, Y2, Y2
	VPCMPGTQ Y3, Y2, Y3

	VPSRLQ   $8, Y0, Y1
	VPSRLQ   $4, Y0, Y0
	VPAND    Y12, Y1, Y1
	VPAND    Y12, Y0, Y0
	VPMAXUB  Y0, Y1, Y2
	VPSUBUSB Y11, Y2, Y2
	VPOR     Y2, Y5, Y5

	// Pairs of digits become fours, eights and sixteen.
	VPMULLW    Y10, Y1, Y1
	VPADDB     Y1, Y0, Y0
	VPMADDUBSW Y9, Y0, Y0
	VPMADDWD   Y8, Y0, Y0
	VPSRLQ     $32, Y0, Y1
	VPMULUDQ   Y7, Y1, Y1
	VPSLLQ     $32, Y0, Y0
	VPSRLQ     $32, Y0, Y0
	VPADDQ     Y1, Y0, Y0
	VPXOR      Y3, Y0, Y0
	VPSUBQ     Y3, Y0, Y0
	VMOVDQU    Y0, (DI)

	VPCMPGTQ Y13, Y0, Y1
	VPCMPGTQ Y0, Y14, Y2
	VPOR     Y1, Y5, Y5
	VPOR     Y2, Y5, Y5
	ADDQ     $16, DX
	ADDQ     $32, DI
	SUBQ     $4, CX
	JNZ      four

	VPTEST Y5, Y5
	SETEQ  sound+88(FP)
	VZEROUPPER
	RET
