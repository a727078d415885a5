//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A load from mask+32-n selects the first n bytes of a vector.
DATA mask<>+0(SB)/8, $-1
DATA mask<>+8(SB)/8, $-1
DATA mask<>+16(SB)/8, $-1
DATA mask<>+24(SB)/8, $-1
GLOBL mask<>(SB), RODATA|NOPTR, $64

// One body serves both precisions. It moves along the strip in tiles two
// vectors wide, held in Y0-Y11, and ends with masked tiles one vector wide.
//
//	R14  the strip        R13     bytes of its width that are done
//	AX   position in a    R8-R12  offsets of rows 1 to 5 of a
//	BX   position in b    DX, SI  steps through a and b
//	CX   count            DI      position in c

#define BEGIN_TILE \
	MOVQ   strip_a(R14), AX; \
	MOVQ   strip_b(R14), BX; \
	MOVQ   strip_c(R14), DI; \
	ADDQ   R13, BX; \
	ADDQ   R13, DI; \
	MOVQ   strip_depth(R14), CX; \
	CLEAR(Y0, Y1, Y2, Y3); \
	CLEAR(Y4, Y5, Y6, Y7); \
	CLEAR(Y8, Y9, Y10, Y11)

#define CLEAR(p, q, r, s) \
	VXORPS p, p, p; \
	VXORPS q, q, q; \
	VXORPS r, r, r; \
	VXORPS s, s, s

#define WIDE_ROW(from, left, right) \
	SPLAT from, Y14; \
	FMA   Y12, Y14, left; \
	FMA   Y13, Y14, right

#define NARROW_ROW(from, sum) \
	SPLAT from, Y14; \
	FMA   Y12, Y14, sum

#define ADVANCE(loop) \
	ADDQ DX, AX; \
	ADDQ SI, BX; \
	DECQ CX; \
	JNZ  loop

#define WIDE_STORE(left, right) \
	SCALE   (DI), Y15, left; \
	SCALE   32(DI), Y15, right; \
	VMOVUPS left, (DI); \
	VMOVUPS right, 32(DI); \
	ADDQ    strip_cStride(R14), DI; \
	DECQ    CX; \
	JZ      wideDone

#define NARROW_STORE(sum) \
	VMASKMOVPS (DI), Y13, Y12; \
	SCALE      Y12, Y15, sum; \
	VMASKMOVPS sum, Y13, (DI); \
	ADDQ       strip_cStride(R14), DI; \
	DECQ       CX; \
	JZ         narrowDone

#define STRIP \
	MOVQ (strip_offsets+8)(R14), R8; \
	MOVQ (strip_offsets+16)(R14), R9; \
	MOVQ (strip_offsets+24)(R14), R10; \
	MOVQ (strip_offsets+32)(R14), R11; \
	MOVQ (strip_offsets+40)(R14), R12; \
	MOVQ strip_across(R14), DX; \
	MOVQ strip_bStride(R14), SI; \
	XORQ R13, R13; \
wide: \
	LEAQ 64(R13), AX; \
	CMPQ AX, strip_width(R14); \
	JGT  narrow; \
	BEGIN_TILE; \
wideLoop: \
	VMOVUPS    (BX), Y12; \
	VMOVUPS    32(BX), Y13; \
	PREFETCHT0 96(BX); \
	WIDE_ROW((AX), Y0, Y1); \
	WIDE_ROW((AX)(R8*1), Y2, Y3); \
	WIDE_ROW((AX)(R9*1), Y4, Y5); \
	WIDE_ROW((AX)(R10*1), Y6, Y7); \
	WIDE_ROW((AX)(R11*1), Y8, Y9); \
	WIDE_ROW((AX)(R12*1), Y10, Y11); \
	ADVANCE(wideLoop); \
	MOVQ strip_rows(R14), CX; \
	WIDE_STORE(Y0, Y1); \
	WIDE_STORE(Y2, Y3); \
	WIDE_STORE(Y4, Y5); \
	WIDE_STORE(Y6, Y7); \
	WIDE_STORE(Y8, Y9); \
	WIDE_STORE(Y10, Y11); \
wideDone: \
	ADDQ $64, R13; \
	JMP  wide; \
narrow: \
	MOVQ    strip_width(R14), AX; \
	SUBQ    R13, AX; \
	JLE     done; \
	MOVQ    $32, BX; \
	CMPQ    AX, BX; \
	CMOVQGT BX, AX; \
	LEAQ    mask<>+32(SB), BX; \
	SUBQ    AX, BX; \
	VMOVUPS (BX), Y13; \
	BEGIN_TILE; \
narrowLoop: \
	VMASKMOVPS (BX), Y13, Y12; \
	NARROW_ROW((AX), Y0); \
	NARROW_ROW((AX)(R8*1), Y1); \
	NARROW_ROW((AX)(R9*1), Y2); \
	NARROW_ROW((AX)(R10*1), Y3); \
	NARROW_ROW((AX)(R11*1), Y4); \
	NARROW_ROW((AX)(R12*1), Y5); \
	ADVANCE(narrowLoop); \
	MOVQ strip_rows(R14), CX; \
	NARROW_STORE(Y0); \
	NARROW_STORE(Y1); \
	NARROW_STORE(Y2); \
	NARROW_STORE(Y3); \
	NARROW_STORE(Y4); \
	NARROW_STORE(Y5); \
narrowDone: \
	ADDQ $32, R13; \
	JMP  narrow; \
done: \
	VZEROUPPER

#define SPLAT VBROADCASTSS
#define FMA VFMADD231PS
#define SCALE VFMADD213PS

// func strip32(s *strip, alpha float32)
TEXT ·strip32(SB), NOSPLIT, $0-12
	MOVQ         s+0(FP), R14
	VBROADCASTSS alpha+8(FP), Y15
	STRIP
	RET

#undef SPLAT
#undef FMA
#undef SCALE
#define SPLAT VBROADCASTSD
#define FMA VFMADD231PD
#define SCALE VFMADD213PD

// func strip64(s *strip, alpha float64)
TEXT ·strip64(SB), NOSPLIT, $0-16
	MOVQ         s+0(FP), R14
	VBROADCASTSD alpha+8(FP), Y15
	STRIP
	RET

// func denseSIMD(out, in, weights, bias []float32)
TEXT ·denseSIMD(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ weights_base+48(FP), BX
	MOVQ bias_base+72(FP), SI
	SHRQ $6, R8

panel:
	MOVQ    in_base+24(FP), AX
	MOVQ    in_len+32(FP), CX
	VMOVUPS (SI), Y0
	VMOVUPS 32(SI), Y1
	VMOVUPS 64(SI), Y2
	VMOVUPS 96(SI), Y3
	VMOVUPS 128(SI), Y4
	VMOVUPS 160(SI), Y5
	VMOVUPS 192(SI), Y6
	VMOVUPS 224(SI), Y7

input:
	VBROADCASTSS (AX), Y8
	VFMADD231PS  (BX), Y8, Y0
	VFMADD231PS  32(BX), Y8, Y1
	VFMADD231PS  64(BX), Y8, Y2
	VFMADD231PS  96(BX), Y8, Y3
	VFMADD231PS  128(BX), Y8, Y4
	VFMADD231PS  160(BX), Y8, Y5
	VFMADD231PS  192(BX), Y8, Y6
	VFMADD231PS  224(BX), Y8, Y7
	ADDQ         $4, AX
	ADDQ         $256, BX
	DECQ         CX
	JNZ          input

	VMOVUPS Y0, (DI)
	VMOVUPS Y1, 32(DI)
	VMOVUPS Y2, 64(DI)
	VMOVUPS Y3, 96(DI)
	VMOVUPS Y4, 128(DI)
	VMOVUPS Y5, 160(DI)
	VMOVUPS Y6, 192(DI)
	VMOVUPS Y7, 224(DI)
	ADDQ    $256, SI
	ADDQ    $256, DI
	DECQ    R8
	JNZ     panel
	VZEROUPPER
	RET
