//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define BROADCAST(value, x, y) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTB x, y

// func joinCellsAVX2(j *joining, out []byte)
// It is joinCellsPortable, copying and checking 32 bytes at a time.
TEXT ·joinCellsAVX2(SB), NOSPLIT, $0-32
	MOVQ         j+0(FP), DX
	MOVQ         out_base+8(FP), DI
	ADDQ         joining_at(DX), DI
	MOVQ         joining_row(DX), R8
	MOVQ         joining_columns(DX), R9             // the first column
	IMUL3Q       $cells__size, (joining_columns+8)(DX), R10
	ADDQ         R9, R10                             // past the last
	IMUL3Q       $cells__size, joining_column(DX), R11
	ADDQ         R9, R11                             // the current one
	MOVBLZX      joining_delimiter(DX), R12
	VPBROADCASTB joining_delimiter(DX), Y8
	BROADCAST(0x22, X9, Y9)
	BROADCAST(0x0a, X10, Y10)
	BROADCAST(0x0d, X11, Y11)

row:
	CMPQ R8, joining_rows(DX)
	JGE  done

cell:
	MOVQ cells_spans(R11), AX
	MOVQ (AX)(R8*8), BX
	MOVQ BX, SI
	SHLQ $1, SI                                      // a null reads nothing, at offset 0
	SHRQ $25, SI
	ADDQ cells_data(R11), SI
	MOVL BX, CX
	ANDL $0xffffff, CX                               // the length
	XORL R13, R13                                    // how much is copied
	CMPB cells_check(R11), $0
	JNE  checked

plain:
	VMOVDQU (SI)(R13*1), Y0
	VMOVDQU Y0, (DI)(R13*1)
	ADDQ    $32, R13
	CMPQ    R13, CX
	JLT     plain

copied:
	MOVB R12, (DI)(CX*1)
	LEAQ 1(DI)(CX*1), DI
	ADDQ $cells__size, R11
	CMPQ R11, R10
	JLT  cell
	MOVB $0x0a, -1(DI)
	MOVQ R9, R11
	INCQ R8
	JMP  row

#define SPECIALS(bytes, out) \
	VPCMPEQB  Y8, bytes, Y2  \
	VPCMPEQB  Y9, bytes, Y3  \
	VPCMPEQB  Y10, bytes, Y4 \
	VPCMPEQB  Y11, bytes, Y5 \
	VPOR      Y2, Y3, Y2     \
	VPOR      Y4, Y5, Y4     \
	VPOR      Y2, Y4, Y2     \
	VPMOVMSKB Y2, out

checked:
	// The empty string needs quotes, and a null does not.
	MOVQ BX, AX
	SHRQ $63, AX
	ORQ  CX, AX
	JZ   done

checking:
	VMOVDQU (SI)(R13*1), Y0
	VMOVDQU 32(SI)(R13*1), Y1
	VMOVDQU Y0, (DI)(R13*1)
	VMOVDQU Y1, 32(DI)(R13*1)
	SPECIALS(Y0, AX)
	SPECIALS(Y1, BX)
	SHLQ    $32, BX
	ORQ     BX, AX
	TZCNTQ  AX, BX
	ADDQ    R13, BX                                  // the first special byte, or the end of these 64
	CMPQ    BX, CX
	JGE     copied
	ADDQ    $64, R13
	TESTQ   AX, AX
	JZ      checking

done:
	MOVQ R8, joining_row(DX)
	SUBQ out_base+8(FP), DI
	MOVQ DI, joining_at(DX)
	MOVQ DX, BX
	MOVQ R11, AX
	SUBQ R9, AX
	XORL DX, DX
	MOVL $cells__size, CX
	DIVQ CX
	MOVQ AX, joining_column(BX)
	VZEROUPPER
	RET
