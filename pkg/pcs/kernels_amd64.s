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
#define FETCH_ONE \
	PREFETCHT1 (R15) \
	ADDQ       $const_RecordSize, R15

#define FETCH_TWO \
	PREFETCHT1 (R15)                 \
	PREFETCHT1 const_RecordSize(R15) \
	ADDQ       $(2*const_RecordSize), R15

// CLAIM fetches the part of a column that a later turn will write. The CPU's own prefetcher
// does not keep up with this many columns once they outgrow the caches. Until then claims
// are only a cost, and IF_LARGE(n) jumps n instructions on, past them.
#define CLAIM(column, size) PREFETCHT0 512(column)(CX*size)

#define IF_LARGE(n) \
	CMPQ TASK(task_limit), $const_cachedRows \
	JBE  n(PC)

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

// WIDE moves the 64-bit fields of four records from the nth. It leaves their PCs in pcs,
// and in products the halves of their keys times the multipliers in Y11.
#define WIDE(n, pcs, products) \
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
	VPMULLD     Y11, Y0, products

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

// The numbers 0 to 3, and then 4 four times.
DATA count<>+0(SB)/8, $0
DATA count<>+8(SB)/8, $1
DATA count<>+16(SB)/8, $2
DATA count<>+24(SB)/8, $3
DATA count<>+32(SB)/8, $4
DATA count<>+40(SB)/8, $4
DATA count<>+48(SB)/8, $4
DATA count<>+56(SB)/8, $4
GLOBL count<>(SB), RODATA|NOPTR, $64

DATA zeros<>+0(SB)/8, $0
GLOBL zeros<>(SB), RODATA|NOPTR, $32

// LEFT sets DX to how many records are left, or rows if those are fewer.
#define LEFT \
	MOVQ    stop-8(SP), DX  \
	SUBQ    SI, DX          \
	SHRQ    $6, DX          \
	MOVQ    room+24(FP), AX \
	SUBQ    CX, AX          \
	CMPQ    AX, DX          \
	CMOVQLT AX, DX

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

	// A record's index is this, plus its address over its size.
	MOVQ SI, DX
	SHRQ $6, DX
	MOVQ index+32(FP), AX
	SUBQ DX, AX
	MOVQ AX, origin-16(SP)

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

resume:
	// Y10 = the indexes of four records. Turns that start before row DI have more to follow.
	MOVQ         SI, AX
	SHRQ         $6, AX
	ADDQ         origin-16(SP), AX
	VMOVQ        AX, X10
	VPBROADCASTQ X10, Y10
	VPADDQ       count<>+0(SB), Y10, Y10
	LEFT
	LEAQ         -8(CX)(DX*1), DI

eight:
	FETCH_TWO
	IF_LARGE(8)
	CLAIM(R8, 8)
	CLAIM(R9, 8)
	CLAIM(R10, 8)
	CLAIM(R11, 8)
	CLAIM(R12, 4)
	CLAIM(R13, 4)
	CLAIM(R14, 4)
	VMOVDQU Y10, (R8)(CX*8)
	VPADDQ  count<>+32(SB), Y10, Y10
	VMOVDQU Y10, 32(R8)(CX*8)
	VPADDQ  count<>+32(SB), Y10, Y10

	WIDE(0, Y8, Y4)
	WIDE(4, Y9, Y5)

	// Y12 is the device's part of the hash, and Y13 its shift.
	VSHUFPS $0x88, Y5, Y4, Y0
	VSHUFPS $0xDD, Y5, Y4, Y1
	VPADDD  Y12, Y0, Y0
	VPADDD  Y1, Y0, Y0
	VPSRLVD Y13, Y0, Y0
	VPERMQ  $0xD8, Y0, Y0
	VMOVDQU Y0, HOMES(BX)(CX*4)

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

	// Y1 marks the records whose flags say valid, and Y4 and Y5 the PCs that are 0.
	VPAND    Y14, Y1, Y1
	VPCMPEQD Y15, Y1, Y1
	VPCMPEQQ zeros<>(SB), Y8, Y4
	VPCMPEQQ zeros<>(SB), Y9, Y5

	CMPL overshot-24(SP), $0
	JNE  rewind

rewound:
	VMOVDQU Y8, (R10)(CX*8)
	VMOVDQU Y9, 32(R10)(CX*8)

	VPOR      Y4, Y5, Y0
	VPANDN    Y1, Y0, Y0
	VMOVMSKPS Y0, AX
	CMPL      AX, $0xFF
	JNE       sift
	CMPQ      CX, DI
	JGE       sift
	ADDQ      $8, CX
	ADDQ      $(8*const_RecordSize), SI
	JMP       eight

sift:
	// DI = a bit for each valid record, and DX = how many of the eight count.
	VMOVMSKPS Y1, DI
	VPACKSSDW Y5, Y4, Y0
	VPERMQ    $0xD8, Y0, Y0
	VMOVMSKPS Y0, AX
	ANDL      needsPC-20(SP), AX
	ANDNL     DI, AX, DI
	LEFT
	MOVL      $8, AX
	CMPQ      AX, DX
	CMOVQLT   AX, DX

	// Keep the valid records up to the first that is not, and skip those up to the next
	// that is. Adding 1 to DI clears the former's bits and sets the following one.
	BZHIL  DX, DI, DI
	LEAL   1(DI), AX
	ANDL   AX, DI
	TZCNTL AX, AX
	ADDQ   AX, CX
	BTSL   DX, DI
	TZCNTL DI, DI
	SHLQ   $6, DI
	ADDQ   DI, SI
	CMPQ   SI, stop-8(SP)
	JAE    done
	CMPQ   CX, room+24(FP)
	JB     resume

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
	VPUNPCKLDQ   zeros<>(SB), Y2, Y0
	VPUNPCKHDQ   zeros<>(SB), Y2, Y3
	VPSUBQ       Y0, Y8, Y8
	VPSUBQ       Y3, Y9, Y9
	JMP          rewound

// AT_HOME sets r to the offset in the log of the dispatch at the home of row CX+n.
#define AT_HOME(n, r) \
	MOVL (HOMES+4*(n))(BX)(CX*4), r \
	MOVL (DI)(r*4), r

// TWO loads 16 bytes from a field on of the dispatches of rows CX+n and CX+n+2.
#define TWO(field, x, y) PAIR(field(SI)(AX*8), field(SI)(DX*8), x, y)

// ATTRIBUTE gives four rows from CX+n the dispatches at their homes, and sets a bit of
// result for each whose key and device match or that has none. Y14 is noKey and Y15
// the device.
#define ATTRIBUTE(n, tags, result) \
	AT_HOME(n, AX)                           \
	AT_HOME(n+2, DX)                         \
	TWO(slot_id, X0, Y0)                     \
	TWO(slot_externalID, X2, Y2)             \
	TWO(slot_key, X4, Y4)                    \
	AT_HOME(n+1, AX)                         \
	AT_HOME(n+3, DX)                         \
	TWO(slot_id, X1, Y1)                     \
	TWO(slot_externalID, X3, Y3)             \
	TWO(slot_key, X5, Y5)                    \
	VPUNPCKLQDQ Y1, Y0, Y6                   \
	VMOVDQU     Y6, (8*n)(R8)(CX*8)          \
	VPUNPCKHQDQ Y1, Y0, Y6                   \
	VMOVDQU     Y6, (8*n)(R9)(CX*8)          \
	VPUNPCKLQDQ Y3, Y2, Y6                   \
	VMOVDQU     Y6, (8*n)(R10)(CX*8)         \
	VPUNPCKHQDQ Y3, Y2, Y6                   \
	VPUNPCKHQDQ Y5, Y4, tags                 \
	VPCMPEQQ    (KEYS+8*n)(BX)(CX*8), Y6, Y0 \
	VPCMPEQD    Y15, tags, Y1                \
	VPCMPEQQ    Y14, Y6, Y2                  \
	VPAND       Y1, Y0, Y0                   \
	VPOR        Y2, Y0, result

// MISS marks as missed those of eight rows that are clear in Y0, whose order is 0, 1, 4, 5,
// 2, 3, 6, 7. It spoils row.
#define MISS(row) \
	VPERMQ    $0xD8, Y0, Y0 \
	VMOVMSKPS Y0, AX        \
	NOTL      AX            \
	SHRQ      $3, row       \
	MOVB      AX, MISSED(BX)(row*1)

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
	MOVQ         TASK(task_rows), R12
	MOVB         $0, missed+24(FP)
	VPCMPEQQ     Y14, Y14, Y14
	VBROADCASTSS device+16(FP), Y15

eight:
	FETCH_TWO
	IF_LARGE(5)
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
	VMOVMSKPS Y0, AX
	CMPL      AX, $0xFF
	JNE       miss

next:
	ADDQ $8, CX
	CMPQ CX, R12
	JB   eight
	MOVQ R15, AHEAD(BX)
	VZEROUPPER
	RET

miss:
	MOVQ CX, DX
	SUBQ first+8(FP), DX
	MISS(DX)
	MOVB $1, missed+24(FP)
	JMP  next

// HALVE takes a step of a binary search for the PCs in Y4. Y5 doubles, less 1 where the
// start that it picks from starts is after the PC.
#define HALVE(starts) \
	VPERMILPS Y5, starts, Y6 \
	VPCMPGTD  Y4, Y6, Y6     \
	VPADDD    Y5, Y5, Y5     \
	VPADDD    Y6, Y5, Y5

// func resolveAVX2(b *block, pcs []uint64, ids []uint32, hot *hotCode) (missed bool)
//
// A PC that is in none of the hot objects is missed, and stays as it is, with id 0.
TEXT ·resolveAVX2(SB), NOSPLIT, $0-65
	MOVQ           b+0(FP), BX
	MOVQ           pcs_base+8(FP), SI
	MOVQ           pcs_len+16(FP), R12
	MOVQ           ids_base+32(FP), DI
	MOVQ           hot+56(FP), DX
	MOVQ           AHEAD(BX), R15
	MOVB           $0, missed+64(FP)
	XORL           CX, CX
	VBROADCASTI128 (hotCode_search+0)(DX), Y9
	VBROADCASTI128 (hotCode_search+16)(DX), Y10
	VBROADCASTI128 (hotCode_search+32)(DX), Y11
	VMOVDQU        hotCode_start(DX), Y12
	VMOVDQU        hotCode_extent(DX), Y13
	VMOVDQU        hotCode_high(DX), Y14
	VMOVDQU        hotCode_id(DX), Y15
	VPCMPEQD       Y0, Y0, Y0
	VPSLLD         $31, Y0, Y8 // The sign bit.
	VPXOR          Y7, Y7, Y7

eight:
	FETCH_ONE
	IF_LARGE(2)
	CLAIM(DI, 4)

	// Y2 and Y3 = the PCs' low and high halves, in the order 0, 1, 4, 5, 2, 3, 6, 7.
	VMOVDQU (SI)(CX*8), Y0
	VSHUFPS $0x88, 32(SI)(CX*8), Y0, Y2
	VSHUFPS $0xDD, 32(SI)(CX*8), Y0, Y3

	// Y5 = the place of the last object that starts at or before the low half.
	VPXOR    Y8, Y2, Y4
	VPCMPGTD Y4, Y9, Y5
	HALVE(Y10)
	HALVE(Y11)

	// Y4 = the offset in it, and Y0 marks the PCs that it holds.
	VPERMD   Y12, Y5, Y0
	VPSUBD   Y0, Y4, Y4
	VPERMD   Y13, Y5, Y0
	VPMINUD  Y4, Y0, Y0
	VPCMPEQD Y4, Y0, Y0
	VPERMD   Y14, Y5, Y1
	VPCMPEQD Y3, Y1, Y1
	VPAND    Y1, Y0, Y0
	VPERMD   Y15, Y5, Y6

	VMOVMSKPS  Y0, AX
	CMPL       AX, $0xFF
	JNE        miss
	VPUNPCKLDQ Y7, Y4, Y0
	VPUNPCKHDQ Y7, Y4, Y1

store:
	VMOVDQU Y0, (SI)(CX*8)
	VMOVDQU Y1, 32(SI)(CX*8)
	VPERMQ  $0xD8, Y6, Y6
	VMOVDQU Y6, (DI)(CX*4)
	ADDQ    $8, CX
	CMPQ    CX, R12
	JB      eight
	MOVQ    R15, AHEAD(BX)
	VZEROUPPER
	RET

miss:
	VPAND      Y0, Y6, Y6
	VBLENDVPS  Y0, Y4, Y2, Y2
	VPANDN     Y3, Y0, Y3
	MOVQ       CX, DX
	MISS(DX)
	MOVB       $1, missed+64(FP)
	VPUNPCKLDQ Y3, Y2, Y0
	VPUNPCKHDQ Y3, Y2, Y1
	JMP        store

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

// THIRTY_TWO puts in y the bits of a group for 32 rows, a byte each.
#define THIRTY_TWO(row, y) \
	SIXTEEN(4*row, y)     \
	SIXTEEN(4*row+64, Y2) \
	VPACKUSWB Y2, y, y    \
	VPERMD    y, Y13, y

// MEMBER readies the nth field of the group at AX, whose column is in the Columns at R11.
#define MEMBER(n, r, shift, mask) \
	MOVQ         (fieldGroup_columns+8*n)(AX), r    \
	MOVQ         (R11)(r*1), r                      \
	ADDQ         DX, r                              \
	VMOVQ        (fieldGroup_shifts+8*n)(AX), shift \
	VPBROADCASTB (fieldGroup_masks+n)(AX), mask

// STORE masks a field of 64 rows, and writes it to the column at r.
#define STORE(first, second, mask, r) \
	VPAND   mask, first, Y1  \
	VPAND   mask, second, Y2 \
	VMOVDQU Y1, (r)(CX*1)    \
	VMOVDQU Y2, 32(r)(CX*1)

#define SHIFT_AND_STORE(shift, mask, r) \
	VPSRLW shift, Y0, Y1 \
	VPSRLW shift, Y3, Y2 \
	STORE(Y1, Y2, mask, r)

// func extractBytesAVX2(b *block, rows int, groups []fieldGroup)
TEXT ·extractBytesAVX2(SB), NOSPLIT, $0-40
	MOVQ      b+0(FP), BX
	MOVQ      rows+8(FP), R12
	MOVQ      groups_base+16(FP), AX
	MOVQ      groups_len+24(FP), R13
	MOVQ      TASK(task_dst), R11
	MOVQ      TASK(task_done), DX
	MOVQ      AHEAD(BX), R15
	VPMOVZXBD packOrder<>(SB), Y13

group:
	MOVQ         (fieldGroup_window+window_offset)(AX), SI
	ADDQ         BX, SI
	VMOVD        (fieldGroup_window+window_shift)(AX), X14
	VPBROADCASTD (fieldGroup_window+window_mask)(AX), Y15
	MOVQ         fieldGroup_size(AX), DI
	MEMBER(0, R8, X4, Y5)
	MEMBER(1, R9, X6, Y7)
	MEMBER(2, R10, X8, Y9)
	XORL         CX, CX

sixtyFour:
	FETCH_TWO
	IF_LARGE(4)
	CLAIM(R8, 1)
	CLAIM(R9, 1)
	CLAIM(R10, 1)
	THIRTY_TWO(0, Y0)
	THIRTY_TWO(32, Y3)
	STORE(Y0, Y3, Y5, R8)
	CMPQ DI, $2
	JB   next
	SHIFT_AND_STORE(X6, Y7, R9)
	JE   next // Vector instructions leave the flags alone.
	SHIFT_AND_STORE(X8, Y9, R10)

next:
	ADDQ $64, CX
	CMPQ CX, R12
	JB   sixtyFour
	ADDQ $fieldGroup__size, AX
	DECQ R13
	JNZ  group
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

// func extractPipesAVX2(b *block, dst []uint16, w *window, wide bool)
TEXT ·extractPipesAVX2(SB), NOSPLIT, $0-41
	MOVQ         b+0(FP), BX
	MOVQ         dst_base+8(FP), DI
	MOVQ         w+32(FP), AX
	MOVQ         window_offset(AX), SI
	ADDQ         BX, SI
	VMOVD        window_shift(AX), X14
	VPBROADCASTD window_mask(AX), Y15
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
	MOVBLZX        wide+40(FP), DX

thirtyTwo:
	FETCH_TWO
	IF_LARGE(2)
	CLAIM(DI, 2)
	SIXTEEN(0, Y0)
	SIXTEEN(64, Y2)
	VPXOR Y3, Y3, Y3
	VPXOR Y4, Y4, Y4
	TESTL DX, DX
	JZ    lowByte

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
