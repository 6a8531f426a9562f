//go:build !purego

// Twins of the functions in kernels.go; read those first. Operands run from sources to
// destination, and names such as narrowing_high are offsets of Go fields.

#include "go_asm.h"
#include "textflag.h"

// EQUAL gives byte n of the bitmap a bit for each word of the nth 64 bytes.
#define EQUAL(n) \
	VMOVDQU   (64*n)(SI), Y0        \
	VMOVDQU   (64*n+32)(SI), Y1     \
	VPCMPEQQ  (64*n)(DX), Y0, Y0    \
	VPCMPEQQ  (64*n+32)(DX), Y1, Y1 \
	VPACKSSDW Y1, Y0, Y0            \
	VPERMQ    $0xD8, Y0, Y0         \
	VMOVMSKPS Y0, AX                \
	MOVB      AX, n(DI)

// FOLD leaves in the low byte of x the least, or greatest, of the bytes of y.
#define FOLD(OP, x, y) \
	VEXTRACTI128 $1, y, X2 \
	OP           X2, x, x  \
	VPSRLDQ      $8, x, X2 \
	OP           X2, x, x  \
	VPSRLDQ      $4, x, X2 \
	OP           X2, x, x  \
	VPSRLDQ      $2, x, X2 \
	OP           X2, x, x  \
	VPSRLDQ      $1, x, X2 \
	OP           X2, x, x

// BIT_MASKS turns the base in R8 and the size in DX into R8 = the base in every byte, and
// R9 = size low bits in every byte.
#define BIT_MASKS \
	MOVQ  $const_eachByte, AX \
	IMULQ AX, R8              \
	SHLXQ DX, AX, R9          \
	SUBQ  AX, R9

// func markEqualAVX2(bitmap []uint64, words, others []byte)
TEXT ·markEqualAVX2(SB), NOSPLIT, $0-72
	MOVQ bitmap_base+0(FP), DI
	MOVQ bitmap_len+8(FP), CX
	MOVQ words_base+24(FP), SI
	MOVQ others_base+48(FP), DX
	JMP  check

word:
	EQUAL(0); EQUAL(1); EQUAL(2); EQUAL(3); EQUAL(4); EQUAL(5); EQUAL(6); EQUAL(7)
	ADDQ $512, SI
	ADDQ $512, DX
	ADDQ $8, DI

check:
	DECQ CX
	JGE  word
	VZEROUPPER
	RET

// func boundsAVX2(values []byte) (lowest, highest byte)
TEXT ·boundsAVX2(SB), NOSPLIT, $0-26
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX

	// Go from the end down. The first 32 values cover what is then left.
	VMOVDQU (SI), Y0
	VMOVDQU Y0, Y1

vector:
	VPMINUB -32(SI)(CX*1), Y0, Y0
	VPMAXUB -32(SI)(CX*1), Y1, Y1
	SUBQ    $32, CX
	CMPQ    CX, $32
	JA      vector

	FOLD(VPMINUB, X0, Y0)
	FOLD(VPMAXUB, X1, Y1)
	VMOVD X0, AX
	MOVB  AX, lowest+24(FP)
	VMOVD X1, AX
	MOVB  AX, highest+25(FP)
	VZEROUPPER
	RET

// func appendLowAVX2(dst, values []byte, first uint64, n *narrowing) (done int)
//
// It stops before the first 32 bytes that hold a value with other high bytes.
TEXT ·appendLowAVX2(SB), NOSPLIT, $0-72
	MOVQ           dst_base+0(FP), DI
	MOVQ           values_base+24(FP), SI
	MOVQ           values_len+32(FP), DX
	ANDQ           $-32, DX
	VPBROADCASTQ   first+48(FP), Y2
	MOVQ           n+56(FP), AX
	VBROADCASTI128 narrowing_high(AX), Y3
	VBROADCASTI128 narrowing_gather(AX), Y4
	MOVQ           narrowing_size(AX), R8
	XORL           CX, CX
	JMP            check

vector:
	VMOVDQU      (SI)(CX*1), Y0
	VPXOR        Y2, Y0, Y1
	VPTEST       Y3, Y1
	JNZ          done
	VPSHUFB      Y4, Y0, Y0
	VMOVDQU      X0, (DI)
	VEXTRACTI128 $1, Y0, (DI)(R8*1)
	LEAQ         (DI)(R8*2), DI
	ADDQ         $32, CX

check:
	CMPQ CX, DX
	JB   vector

done:
	MOVQ CX, done+64(FP)
	VZEROUPPER
	RET

// func widenAVX2(values, lows []byte, first uint64, n *narrowing)
TEXT ·widenAVX2(SB), NOSPLIT, $0-64
	MOVQ           values_base+0(FP), DI
	MOVQ           values_len+8(FP), DX
	MOVQ           lows_base+24(FP), SI
	VPBROADCASTQ   first+48(FP), Y2
	MOVQ           n+56(FP), AX
	VBROADCASTI128 narrowing_high(AX), Y3
	VPAND          Y3, Y2, Y2
	VBROADCASTI128 narrowing_scatter(AX), Y4
	MOVQ           narrowing_size(AX), R8
	XORL           CX, CX
	JMP            check

vector:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(R8*1), Y0, Y0
	VPSHUFB     Y4, Y0, Y0
	VPOR        Y2, Y0, Y0
	VMOVDQU     Y0, (DI)(CX*1)
	LEAQ        (SI)(R8*2), SI
	ADDQ        $32, CX

check:
	CMPQ CX, DX
	JB   vector
	VZEROUPPER
	RET

// func packBMI2(dst, values []byte, base, size int)
TEXT ·packBMI2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	MOVQ base+48(FP), R8
	MOVQ size+56(FP), DX
	BIT_MASKS
	JMP  check

eight:
	MOVQ   (SI)(CX*1), AX
	BSWAPQ AX
	SUBQ   R8, AX
	PEXTQ  R9, AX, AX
	MOVQ   AX, (DI)
	ADDQ   DX, DI

check:
	SUBQ $8, CX
	JGE  eight
	RET

// func unpackBMI2(values, packed []byte, base, size int)
TEXT ·unpackBMI2(SB), NOSPLIT, $0-64
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	MOVQ packed_base+24(FP), SI
	MOVQ base+48(FP), R8
	MOVQ size+56(FP), DX
	BIT_MASKS
	JMP  check

eight:
	MOVQ   (SI), AX
	PDEPQ  R9, AX, AX
	ADDQ   R8, AX
	BSWAPQ AX
	MOVQ   AX, (DI)(CX*1)
	ADDQ   DX, SI

check:
	SUBQ $8, CX
	JGE  eight
	RET
