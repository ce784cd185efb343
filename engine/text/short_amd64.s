//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define REPEAT(pattern, x) \
	MOVL         $pattern, AX \
	VMOVD        AX, x        \
	VPBROADCASTD x, x

// func parseShortAVX(words []int64, data vector.Bytes, spans []vector.Span, limits *exactLimits, left []int32, shuffles *[17][32][16]byte) int
// It is parseExact for up to 16 characters after the sign and a result of up to 18 digits, all at once.
// It lists the other rows in left.
TEXT ·parseShortAVX(SB), NOSPLIT, $0-104
	MOVQ words_base+0(FP), DI
	MOVQ spans_base+32(FP), R8
	MOVQ limits+56(FP), R9
	MOVQ left_base+64(FP), R10
	MOVQ shuffles+88(FP), R11
	LEAQ ·pow10(SB), R14
	REPEAT(0x30303030, X8)
	REPEAT(0x76767676, X9)       // sets the top bit of a byte over 9
	REPEAT(0x010a010a, X10)      // the weights that join 2 digits,
	REPEAT(0x00010064, X11)      // then 4,
	REPEAT(0x00012710, X12)      // then 8
	XORL R12, R12                // the row
	JMP  test

row:
	MOVQ  (R8)(R12*8), CX
	MOVQ  CX, SI
	SHRQ  $24, SI
	ADDQ  data_base+24(FP), SI
	ANDL  $0xffffff, CX
	XORL  R13, R13
	CMPB  (SI), $0x2d
	SETEQ R13                    // 1 for a minus
	ADDQ  R13, SI
	SUBQ  R13, CX                // the length
	LEAQ  -1(CX), AX
	CMPQ  AX, $15
	JHI   leave

	VPXOR     (SI), X8, X0
	VPADDUSB  X9, X0, X1
	VPMOVMSKB X1, AX
	BZHIL     CX, AX, AX         // what is not a digit
	MOVQ      exactLimits_scale(R9), DX
	MOVQ      CX, BX             // where the point is, or would be
	JEQ       digits
	TZCNTL    AX, BX
	BLSRL     AX, AX
	JNE       leave
	CMPB      (SI)(BX*1), $0x2e
	JNE       leave
	CMPQ      CX, $1
	JEQ       leave
	LEAQ      1(DX)(BX*1), DX
	SUBQ      CX, DX             // the places that are missing
	JLT       leave

digits:
	MOVQ       exactLimits_scale(R9), AX
	ADDQ       BX, AX
	CMPQ       AX, $const_int64Digits
	JGT        leave
	SHLQ       $5, CX
	ADDQ       BX, CX
	SHLQ       $4, CX
	VPSHUFB    (R11)(CX*1), X0, X0
	VPMADDUBSW X10, X0, X0
	VPMADDWD   X11, X0, X0
	VPACKUSDW  X0, X0, X0
	VPMADDWD   X12, X0, X0
	VMOVQ      X0, AX
	MOVL       AX, BX
	SHRQ       $32, AX
	IMUL3Q     $100000000, BX, BX
	ADDQ       BX, AX
	IMULQ      (R14)(DX*8), AX
	NEGQ       R13
	XORQ       R13, AX
	SUBQ       R13, AX
	MOVQ       AX, (DI)(R12*8)
	CMPQ       AX, exactLimits_low(R9)
	JLT        leave
	CMPQ       AX, exactLimits_high(R9)
	JGT        leave

next:
	INCQ R12

test:
	CMPQ R12, spans_len+40(FP)
	JLT  row
	SUBQ left_base+64(FP), R10
	SHRQ $2, R10
	MOVQ R10, ret+96(FP)
	RET

leave:
	MOVL R12, (R10)
	ADDQ $4, R10
	JMP  next
