//go:build !purego

// The vector twins of the functions in block.go; read those first. None knows a GPU's
// bit fields, which come from layout.go.
//
// Operands run from sources to destination. Names such as task_rows and const_atKey
// are field offsets and constants that the compiler writes to go_asm.h. Throughout,
// BX is the block and CX a row of it.

#include "go_asm.h"
#include "textflag.h"

#define TASK(field) (block_task+field)(BX)
#define KEYS (block_vector+vectorScratch_keys)
#define HOMES (block_vector+vectorScratch_homes)
#define MISSED (block_vector+vectorScratch_missed)
#define AHEAD (block_vector+vectorScratch_ahead)
#define WORDS(word) (block_words+4*(const_blockRows+8)*word)(BX)(CX*4)

// Memory is about as slow as all these steps together, and only the scan touches new
// records. So every step fetches a share of the next block's, from R15 on.
#define FETCH \
	PREFETCHT1 (R15) \
	ADDQ       $const_RecordSize, R15

// CLAIM fetches the part of a column that a later turn will write. The CPU's own
// prefetcher does not keep up with this many columns once they outgrow the caches.
#define CLAIM(column, size) PREFETCHT0 512(column)(CX*size)

// COLUMN points r at the block's first row in a column. AX is the Columns and DX is b.done.
#define COLUMN(column, size, r) \
	MOVQ column(AX), r \
	LEAQ (r)(DX*size), r

// PAIR loads 16 bytes from each of two addresses into the halves of a vector.
#define PAIR(first, second, x, y) \
	VMOVDQU     first, x \
	VINSERTI128 $1, second, y, y

// AT is a field of the nth record from SI.
#define AT(field, n) (field+const_RecordSize*(n))(SI)

// WIDE moves the 64-bit fields of four records from the nth, and leaves their PCs in pcs.
// Y11 is the keys' multipliers, Y12 the device's part of the hash and Y13 its shift.
#define WIDE(n, pcs) \
	PAIR(AT(const_atPC, n), AT(const_atPC, n+2), X0, Y0)                 \
	PAIR(AT(const_atPC, n+1), AT(const_atPC, n+3), X1, Y1)               \
	PAIR(AT(const_atTimestamp, n), AT(const_atTimestamp, n+2), X2, Y2)   \
	PAIR(AT(const_atTimestamp, n+1), AT(const_atTimestamp, n+3), X3, Y3) \
	VPUNPCKLQDQ Y1, Y0, pcs                                              \
	VPUNPCKHQDQ Y1, Y0, Y0                                               \
	VMOVDQU     Y0, (8*n)(R11)(CX*8)                                     \
	VPUNPCKLQDQ Y3, Y2, Y0                                               \
	VMOVDQU     Y0, (8*n)(R9)(CX*8)                                      \
	VPUNPCKHQDQ Y3, Y2, Y0                                               \
	VMOVDQU     Y0, (KEYS+8*n)(BX)(CX*8)                                 \
	VPMULLD     Y11, Y0, Y0                                              \
	VPSRLQ      $32, Y0, Y1                                              \
	VPADDD      Y12, Y0, Y0                                              \
	VPADDD      Y1, Y0, Y0                                               \
	VPSRLVD     Y13, Y0, Y0                                              \
	VMOVDQU     Y0, (HOMES+8*n)(BX)(CX*8)

// FOUR_WORDS puts in Y0 to Y3 the four 32-bit words from a field on, of eight records.
#define FOUR_WORDS(field) \
	PAIR(AT(field, 0), AT(field, 4), X0, Y0) \
	PAIR(AT(field, 1), AT(field, 5), X1, Y1) \
	PAIR(AT(field, 2), AT(field, 6), X2, Y2) \
	PAIR(AT(field, 3), AT(field, 7), X3, Y3) \
	VPUNPCKLDQ  Y1, Y0, Y4                   \
	VPUNPCKHDQ  Y1, Y0, Y5                   \
	VPUNPCKLDQ  Y3, Y2, Y6                   \
	VPUNPCKHDQ  Y3, Y2, Y7                   \
	VPUNPCKLQDQ Y6, Y4, Y0                   \
	VPUNPCKHQDQ Y6, Y4, Y1                   \
	VPUNPCKLQDQ Y7, Y5, Y2                   \
	VPUNPCKHQDQ Y7, Y5, Y3

// The numbers 0 to 7.
DATA count<>+0(SB)/8, $0
DATA count<>+8(SB)/8, $1
DATA count<>+16(SB)/8, $2
DATA count<>+24(SB)/8, $3
DATA count<>+32(SB)/8, $4
DATA count<>+40(SB)/8, $5
DATA count<>+48(SB)/8, $6
DATA count<>+56(SB)/8, $7
GLOBL count<>(SB), RODATA|NOPTR, $64

// func scanAVX2(b *block, at, end, room int, index uint64, salt uint32) (next int)
//
// Each turn writes eight records to the next eight rows. It keeps the rows before the
// first record that is invalid or past the end, and the next turn overwrites the rest.
// The dispatch columns are left to attributeAVX2.
TEXT ·scanAVX2(SB), NOSPLIT, $24-56
	MOVQ b+0(FP), BX
	MOVQ TASK(task_dst), AX
	MOVQ TASK(task_done), DX
	COLUMN(Columns_Index, 8, R8)
	COLUMN(Columns_Timestamp, 8, R9)
	COLUMN(Columns_CodeObjectOffset, 8, R10)
	COLUMN(Columns_ExecMask, 8, R11)
	COLUMN(Columns_WorkgroupX, 4, R12)
	COLUMN(Columns_WorkgroupY, 4, R13)
	COLUMN(Columns_WorkgroupZ, 4, R14)
	MOVQ AHEAD(BX), R15
	MOVQ TASK(task_rows), CX
	MOVQ TASK(task_buf), SI
	MOVQ end+16(FP), AX
	ADDQ SI, AX
	MOVQ AX, stop-8(SP)
	ADDQ at+8(FP), SI
	MOVQ index+32(FP), AX
	MOVQ AX, sample-16(SP)

	MOVQ         $(const_doorbellHash<<32|const_slotHash), AX
	VMOVQ        AX, X11
	VPBROADCASTQ X11, Y11
	VBROADCASTSS salt+40(FP), Y12
	MOVQ         TASK(task_slots), AX
	VPBROADCASTD slotTable_shift(AX), Y13
	MOVQ         TASK(task_layout), AX
	VPBROADCASTD layout_validMask(AX), Y14
	VPBROADCASTD layout_validWant(AX), Y15
	MOVBLZX      layout_needsPC(AX), DX
	NEGL         DX
	MOVL         DX, needsPC-20(SP)
	MOVL         layout_overshot(AX), DX
	MOVL         DX, overshot-24(SP)

eight:
	FETCH
	FETCH
	CLAIM(R8, 8)
	CLAIM(R9, 8)
	CLAIM(R10, 8)
	CLAIM(R11, 8)
	CLAIM(R12, 4)
	CLAIM(R13, 4)
	CLAIM(R14, 4)
	VPBROADCASTQ sample-16(SP), Y0
	VPADDQ       count<>+0(SB), Y0, Y1
	VPADDQ       count<>+32(SB), Y0, Y2
	VMOVDQU      Y1, (R8)(CX*8)
	VMOVDQU      Y2, 32(R8)(CX*8)

	WIDE(0, Y8)
	WIDE(4, Y9)

	FOUR_WORDS(const_atWorkgroup)
	VMOVDQU Y0, (R12)(CX*4)
	VMOVDQU Y1, (R13)(CX*4)
	VMOVDQU Y2, (R14)(CX*4)
	VMOVDQU Y3, WORDS(const_place)

	FOUR_WORDS(const_atWords+4*const_hwID)
	VMOVDQU Y0, WORDS(const_hwID)
	VMOVDQU Y1, WORDS(const_data)
	VMOVDQU Y2, WORDS(const_data1)
	VMOVDQU Y3, WORDS(const_data2)

	// DI = a bit for each valid record.
	VPXOR     Y10, Y10, Y10
	VPAND     Y14, Y1, Y1
	VPCMPEQD  Y15, Y1, Y1
	VMOVMSKPS Y1, DI
	VPCMPEQQ  Y10, Y8, Y0
	VPCMPEQQ  Y10, Y9, Y1
	VPACKSSDW Y1, Y0, Y0
	VPERMQ    $0xD8, Y0, Y0
	VMOVMSKPS Y0, AX
	ANDL      needsPC-20(SP), AX
	ANDNL     DI, AX, DI

	CMPL overshot-24(SP), $0
	JNE  rewind

rewound:
	VMOVDQU Y8, (R10)(CX*8)
	VMOVDQU Y9, 32(R10)(CX*8)

	// DX = how many records are left, or rows if those are fewer.
	MOVQ    stop-8(SP), DX
	SUBQ    SI, DX
	SHRQ    $6, DX
	MOVQ    room+24(FP), AX
	SUBQ    CX, AX
	CMPQ    AX, DX
	CMOVQLT AX, DX
	CMPQ    DX, $8
	JBE     last
	CMPL    DI, $0xFF
	JNE     part
	ADDQ    $8, CX
	ADDQ    $8, sample-16(SP)
	ADDQ    $(8*const_RecordSize), SI
	JMP     eight

part:
	MOVL $8, DX

last:
	// Of DX records, keep the valid ones up to the first that is not, and skip those up to
	// the next that is. Adding 1 to DI clears the former's bits and sets the following one.
	BZHIL  DX, DI, DI
	LEAL   1(DI), AX
	ANDL   AX, DI
	TZCNTL AX, AX
	ADDQ   AX, CX
	BTSL   DX, DI
	TZCNTL DI, DI
	ADDQ   DI, sample-16(SP)
	SHLQ   $6, DI
	ADDQ   DI, SI
	CMPQ   SI, stop-8(SP)
	JAE    done
	CMPQ   CX, room+24(FP)
	JB     eight

done:
	MOVQ CX, TASK(task_rows)
	MOVQ R15, AHEAD(BX)
	SUBQ TASK(task_buf), SI
	MOVQ SI, next+48(FP)
	VZEROUPPER
	RET

rewind:
	// Y2 is data1. It becomes 1 where the flag is set, then the overshoot, then 64-bit.
	VPBROADCASTD overshot-24(SP), Y0
	VPAND        Y0, Y2, Y2
	VPCMPEQD     Y0, Y2, Y2
	VPSRLD       $31, Y2, Y2
	VPSLLD       $const_overshootBits, Y2, Y2
	VPERMQ       $0xD8, Y2, Y2
	VPUNPCKLDQ   Y10, Y2, Y0
	VPUNPCKHDQ   Y10, Y2, Y1
	VPSUBQ       Y0, Y8, Y8
	VPSUBQ       Y1, Y9, Y9
	JMP          rewound

// AT_HOME sets r to the offset in the log of the dispatch at the home of row CX+n.
#define AT_HOME(n, r) \
	MOVL (HOMES+8*(n))(BX)(CX*8), r \
	MOVL (DI)(r*4), r

// TWO loads 16 bytes from a field on of the dispatches of rows CX+n and CX+n+2.
#define TWO(field, x, y) PAIR(field(SI)(AX*8), field(SI)(DX*8), x, y)

// ATTRIBUTE gives four rows from CX+n the dispatches at their homes, and sets a bit of
// result for each whose key and device match or that has none. Y14 is noKey and Y15
// the device.
#define ATTRIBUTE(n, tags, result) \
	AT_HOME(n, AX)                                  \
	AT_HOME(n+2, DX)                                \
	TWO(slot_id, X0, Y0)                            \
	TWO(slot_externalID, X2, Y2)                    \
	TWO(slot_key, X4, Y4)                           \
	AT_HOME(n+1, AX)                                \
	AT_HOME(n+3, DX)                                \
	TWO(slot_id, X1, Y1)                            \
	TWO(slot_externalID, X3, Y3)                    \
	TWO(slot_key, X5, Y5)                           \
	VPUNPCKLQDQ Y1, Y0, Y6                          \
	VMOVDQU     Y6, (8*n)(R8)(CX*8)                 \
	VPUNPCKHQDQ Y1, Y0, Y6                          \
	VMOVDQU     Y6, (8*n)(R9)(CX*8)                 \
	VPUNPCKLQDQ Y3, Y2, Y6                          \
	VMOVDQU     Y6, (8*n)(R10)(CX*8)                \
	VPUNPCKHQDQ Y3, Y2, Y6                          \
	VPUNPCKHQDQ Y5, Y4, tags                        \
	VPCMPEQQ    (KEYS+8*n)(BX)(CX*8), Y6, Y0        \
	VPCMPEQD    Y15, tags, Y1                       \
	VPCMPEQQ    Y14, Y6, Y2                         \
	VPAND       Y1, Y0, Y0                          \
	VPOR        Y2, Y0, result

// func attributeAVX2(b *block, first int, device uint32) (missed bool)
//
// It looks only at each key's home. A row that finds another key there is missed.
TEXT ·attributeAVX2(SB), NOSPLIT, $0-25
	MOVQ         b+0(FP), BX
	MOVQ         TASK(task_dst), AX
	MOVQ         TASK(task_done), DX
	COLUMN(Columns_DispatchID, 8, R8)
	COLUMN(Columns_CorrelationID, 8, R9)
	COLUMN(Columns_ExternalCorrelationID, 8, R10)
	COLUMN(Columns_Tag, 4, R11)
	MOVQ         TASK(task_slots), AX
	MOVQ         slotTable_log(AX), SI
	MOVQ         slotTable_index(AX), DI
	MOVQ         AHEAD(BX), R15
	MOVQ         first+8(FP), CX
	LEAQ         MISSED(BX), R12
	XORL         R13, R13 // All the missed bits together.
	VPCMPEQQ     Y14, Y14, Y14
	VBROADCASTSS device+16(FP), Y15

eight:
	FETCH
	FETCH
	CLAIM(R8, 8)
	CLAIM(R9, 8)
	CLAIM(R10, 8)
	CLAIM(R11, 4)
	ATTRIBUTE(0, Y8, Y10)
	ATTRIBUTE(4, Y9, Y11)

	// The tags are the low halves of 64-bit words, and the results their high halves.
	VSHUFPS   $0x88, Y9, Y8, Y0
	VPERMQ    $0xD8, Y0, Y0
	VMOVDQU   Y0, (R11)(CX*4)
	VSHUFPS   $0xDD, Y11, Y10, Y0
	VPERMQ    $0xD8, Y0, Y0
	VMOVMSKPS Y0, AX
	XORL      $0xFF, AX
	MOVB      AX, (R12)
	INCQ      R12
	ORL       AX, R13

	ADDQ  $8, CX
	CMPQ  CX, TASK(task_rows)
	JB    eight
	MOVQ  R15, AHEAD(BX)
	TESTL R13, R13
	SETNE missed+24(FP)
	VZEROUPPER
	RET

// BELOW lowers the choice in Y5 by one where an object starts after the PC in Y4.
#define BELOW(start) \
	VPCMPGTD Y4, start, Y6 \
	VPADDD   Y6, Y5, Y5

// func resolveAVX2(b *block, pcs []uint64, ids []uint32, hot *hotCode) (missed bool)
//
// A PC that is in none of the hot objects is missed, and stays as it is, with id 0.
TEXT ·resolveAVX2(SB), NOSPLIT, $0-65
	MOVQ         b+0(FP), BX
	MOVQ         pcs_base+8(FP), SI
	MOVQ         ids_base+32(FP), DI
	MOVQ         hot+56(FP), DX
	MOVQ         AHEAD(BX), R15
	LEAQ         MISSED(BX), R12
	XORL         R13, R13
	XORL         CX, CX
	VPBROADCASTD (hotCode_start+4)(DX), Y9
	VPBROADCASTD (hotCode_start+8)(DX), Y10
	VPBROADCASTD (hotCode_start+12)(DX), Y11
	VPBROADCASTD (hotCode_start+16)(DX), Y12
	VPBROADCASTD (hotCode_start+20)(DX), Y13
	VPBROADCASTD (hotCode_start+24)(DX), Y14
	VPBROADCASTD (hotCode_start+28)(DX), Y15
	VPCMPEQD     Y0, Y0, Y0
	VPSLLD       $31, Y0, Y8 // The sign bit.
	VPXOR        Y7, Y7, Y7

eight:
	FETCH
	CLAIM(DI, 4)

	// Y2 and Y3 = the PCs' low and high halves, in the order 0, 1, 4, 5, 2, 3, 6, 7.
	VMOVDQU (SI)(CX*8), Y0
	VSHUFPS $0x88, 32(SI)(CX*8), Y0, Y2
	VSHUFPS $0xDD, 32(SI)(CX*8), Y0, Y3

	// Y5 = the last object that starts at or before the low half. VPERMD reads only
	// three bits, so -1 is 7.
	VPXOR    Y8, Y2, Y4
	VPCMPEQD Y5, Y5, Y5
	BELOW(Y9)
	BELOW(Y10)
	BELOW(Y11)
	BELOW(Y12)
	BELOW(Y13)
	BELOW(Y14)
	BELOW(Y15)

	// Y4 = the offset in it. Y0 = its id if it holds the PC, and then Y1 is 0.
	VPERMD   hotCode_start(DX), Y5, Y0
	VPSUBD   Y0, Y4, Y4
	VPERMD   hotCode_extent(DX), Y5, Y0
	VPMINUD  Y4, Y0, Y0
	VPCMPEQD Y4, Y0, Y0
	VPERMD   hotCode_high(DX), Y5, Y1
	VPCMPEQD Y3, Y1, Y1
	VPAND    Y1, Y0, Y0
	VPERMD   hotCode_id(DX), Y5, Y1
	VPAND    Y1, Y0, Y0
	VPCMPEQD Y7, Y0, Y1

	VBLENDVPS  Y1, Y2, Y4, Y2
	VPAND      Y1, Y3, Y3
	VPUNPCKLDQ Y3, Y2, Y4
	VPUNPCKHDQ Y3, Y2, Y5
	VMOVDQU    Y4, (SI)(CX*8)
	VMOVDQU    Y5, 32(SI)(CX*8)
	VPERMQ     $0xD8, Y0, Y0
	VMOVDQU    Y0, (DI)(CX*4)
	VPCMPEQD   Y7, Y0, Y0
	VMOVMSKPS  Y0, AX
	MOVB       AX, (R12)
	INCQ       R12
	ORL        AX, R13

	ADDQ  $8, CX
	CMPQ  CX, pcs_len+16(FP)
	JB    eight
	MOVQ  R15, AHEAD(BX)
	TESTL R13, R13
	SETNE missed+64(FP)
	VZEROUPPER
	RET

// SIXTEEN puts in y the field of 16 words, skip bytes after row CX, as 16-bit values.
// SI points at 16 bits that hold the field, X14 is its shift there and Y15 its mask, shifted.
#define SIXTEEN(skip, y) \
	VPAND     (skip)(SI)(CX*4), Y15, y     \
	VPAND     (skip+32)(SI)(CX*4), Y15, Y1 \
	VPACKUSDW Y1, y, y                     \
	VPSRLW    X14, y, y

// Packing works within each half of a vector. This order of 32-bit words undoes that.
DATA packOrder<>+0(SB)/8, $0x0703060205010400
GLOBL packOrder<>(SB), RODATA|NOPTR, $8

#define THIRTY_TWO(row) \
	SIXTEEN(4*row, Y0)    \
	SIXTEEN(4*row+64, Y2) \
	VPACKUSWB Y2, Y0, Y0  \
	VPERMD    Y0, Y13, Y0 \
	VMOVDQU   Y0, row(DI)(CX*1)

// func extractBytesAVX2(b *block, dst []uint8, first *byte, shift, mask uint32)
TEXT ·extractBytesAVX2(SB), NOSPLIT, $0-48
	MOVQ         b+0(FP), BX
	MOVQ         dst_base+8(FP), DI
	MOVQ         first+32(FP), SI
	MOVL         shift+40(FP), AX
	VMOVD        AX, X14
	VBROADCASTSS mask+44(FP), Y15
	VPSLLD       X14, Y15, Y15
	XORL         CX, CX

	VPMOVZXBD packOrder<>(SB), Y13
	MOVQ      AHEAD(BX), R15

sixtyFour:
	FETCH
	CLAIM(DI, 1)
	THIRTY_TWO(0)
	THIRTY_TWO(32)
	ADDQ $64, CX
	CMPQ CX, dst_len+16(FP)
	JB   sixtyFour
	MOVQ R15, AHEAD(BX)
	VZEROUPPER
	RET

// func translateAVX2(values []uint8, public *[32]uint8)
//
// VPSHUFB looks each byte's low four bits up in a table of 16, so this takes two.
TEXT ·translateAVX2(SB), NOSPLIT, $0-32
	MOVQ           values_base+0(FP), DI
	MOVQ           public+24(FP), AX
	VBROADCASTI128 (AX), Y14
	VBROADCASTI128 16(AX), Y15
	XORL           CX, CX

thirtyTwo:
	VMOVDQU   (DI)(CX*1), Y0
	VPSHUFB   Y0, Y14, Y1
	VPSHUFB   Y0, Y15, Y2
	VPSLLW    $3, Y0, Y0     // Bit 4 becomes the top bit, which chooses.
	VPBLENDVB Y0, Y2, Y1, Y0
	VMOVDQU   Y0, (DI)(CX*1)
	ADDQ      $32, CX
	CMPQ      CX, values_len+8(FP)
	JB        thirtyTwo
	VZEROUPPER
	RET

// NIBBLE adds the pipes of the low four bits of each byte of y to Y3 (low bytes) and Y4
// (high bytes).
#define NIBBLE(y, low, high) \
	VPAND   Y13, y, Y1   \
	VPSHUFB Y1, low, Y5  \
	VPSHUFB Y1, high, Y1 \
	VPOR    Y5, Y3, Y3   \
	VPOR    Y1, Y4, Y4

// func extractPipesAVX2(b *block, dst []uint16, first *byte, shift, mask uint32)
TEXT ·extractPipesAVX2(SB), NOSPLIT, $0-48
	MOVQ         b+0(FP), BX
	MOVQ         dst_base+8(FP), DI
	MOVQ         first+32(FP), SI
	MOVL         shift+40(FP), AX
	VMOVD        AX, X14
	VBROADCASTSS mask+44(FP), Y15
	VPSLLD       X14, Y15, Y15
	XORL         CX, CX

	MOVQ           TASK(task_layout), AX
	ADDQ           $layout_publicPipes, AX
	VBROADCASTI128 (pipeTable_low+0)(AX), Y6
	VBROADCASTI128 (pipeTable_high+0)(AX), Y7
	VBROADCASTI128 (pipeTable_low+16)(AX), Y8
	VBROADCASTI128 (pipeTable_high+16)(AX), Y9
	VBROADCASTI128 (pipeTable_low+32)(AX), Y10
	VBROADCASTI128 (pipeTable_high+32)(AX), Y11
	VPCMPEQW       Y12, Y12, Y12
	VPSRLW         $8, Y12, Y12  // 255 in each 16 bits.
	VPSRLW         $4, Y12, Y13
	VPACKUSWB      Y13, Y13, Y13 // 15 in each byte.
	MOVQ           AHEAD(BX), R15
	MOVL           mask+44(FP), DX

thirtyTwo:
	FETCH
	FETCH
	CLAIM(DI, 2)
	SIXTEEN(0, Y0)
	SIXTEEN(64, Y2)
	VPXOR Y3, Y3, Y3
	VPXOR Y4, Y4, Y4
	CMPL  DX, $0xFF
	JBE   lowByte

	VPSRLW    $8, Y0, Y1
	VPSRLW    $8, Y2, Y5
	VPACKUSWB Y5, Y1, Y1
	NIBBLE(Y1, Y10, Y11)
	VPAND     Y12, Y0, Y0
	VPAND     Y12, Y2, Y2

lowByte:
	VPACKUSWB Y2, Y0, Y0
	NIBBLE(Y0, Y6, Y7)
	VPSRLW    $4, Y0, Y0
	NIBBLE(Y0, Y8, Y9)

	// Unpacking undoes the second packing, and VPERMQ the first.
	VPUNPCKLBW Y4, Y3, Y0
	VPUNPCKHBW Y4, Y3, Y2
	VPERMQ     $0xD8, Y0, Y0
	VPERMQ     $0xD8, Y2, Y2
	VMOVDQU    Y0, (DI)(CX*2)
	VMOVDQU    Y2, 32(DI)(CX*2)
	ADDQ       $32, CX
	CMPQ       CX, dst_len+16(FP)
	JB         thirtyTwo
	MOVQ       R15, AHEAD(BX)
	VZEROUPPER
	RET
