//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// One body serves both precisions, whose arrangement is T. It moves along the strip in tiles
// four vectors wide, held in V0-V23, then one vector wide, and then one value wide.
//
//	R0     the strip          R13       bytes of its width that are done    R14  bytes left
//	R1-R6  positions in a     R10, R11  steps through a and b               R12  the stride of c
//	R7     position in b      R8        position in c                       R9   count

#define ROW_OF_A(i, r) \
	MOVD (strip_offsets+8*i)(R0), r; \
	ADD  R1, r

#define BEGIN_TILE \
	MOVD strip_a(R0), R1; \
	ROW_OF_A(1, R2); \
	ROW_OF_A(2, R3); \
	ROW_OF_A(3, R4); \
	ROW_OF_A(4, R5); \
	ROW_OF_A(5, R6); \
	MOVD strip_b(R0), R7; \
	MOVD strip_c(R0), R8; \
	ADD  R13, R7; \
	ADD  R13, R8; \
	MOVD strip_depth(R0), R9; \
	CLEAR(V0, V1, V2, V3); \
	CLEAR(V4, V5, V6, V7)

#define WIDE_ROW(T, from, p, q, r, s) \
	VLD1R.P (from)(R10), [V28.T]; \
	VFMLA   V24.T, V28.T, p.T; \
	VFMLA   V25.T, V28.T, q.T; \
	VFMLA   V26.T, V28.T, r.T; \
	VFMLA   V27.T, V28.T, s.T

#define WIDE_STORE(T, p, q, r, s) \
	VLD1   (R8), [V24.T, V25.T, V26.T, V27.T]; \
	VFMLA  p.T, V31.T, V24.T; \
	VFMLA  q.T, V31.T, V25.T; \
	VFMLA  r.T, V31.T, V26.T; \
	VFMLA  s.T, V31.T, V27.T; \
	VST1.P [V24.T, V25.T, V26.T, V27.T], (R8)(R12); \
	SUB    $1, R9; \
	CBZ    R9, wideDone

#define NARROW_ROW(T, from, sum) \
	VLD1R.P (from)(R10), [V28.T]; \
	VFMLA   V24.T, V28.T, sum.T

#define NARROW_STORE(T, MOVE, sum, done) \
	MOVE  (R8), F24; \
	VFMLA sum.T, V31.T, V24.T; \
	MOVE  F24, (R8); \
	ADD   R12, R8; \
	SUB   $1, R9; \
	CBZ   R9, done

#define ADVANCE(bytes, tile) \
	ADD $bytes, R13; \
	SUB $bytes, R14; \
	B   tile

// NARROW_TILES covers what it can with tiles as wide as MOVE, which takes so many bytes.
#define NARROW_TILES(T, MOVE, bytes, tile, step, done, next) \
tile: \
	CMP  $bytes, R14; \
	BLT  next; \
	BEGIN_TILE; \
step: \
	MOVE (R7), F24; \
	ADD  R11, R7; \
	NARROW_ROW(T, R1, V0); \
	NARROW_ROW(T, R2, V1); \
	NARROW_ROW(T, R3, V2); \
	NARROW_ROW(T, R4, V3); \
	NARROW_ROW(T, R5, V4); \
	NARROW_ROW(T, R6, V5); \
	SUB  $1, R9; \
	CBNZ R9, step; \
	MOVD strip_rows(R0), R9; \
	NARROW_STORE(T, MOVE, V0, done); \
	NARROW_STORE(T, MOVE, V1, done); \
	NARROW_STORE(T, MOVE, V2, done); \
	NARROW_STORE(T, MOVE, V3, done); \
	NARROW_STORE(T, MOVE, V4, done); \
	NARROW_STORE(T, MOVE, V5, done); \
done: \
	ADVANCE(bytes, tile); \
next:

// STRIP needs alpha in every lane of V31.
#define STRIP(T, MOVE_VALUE, valueBytes) \
	MOVD   strip_across(R0), R10; \
	MOVD   strip_bStride(R0), R11; \
	MOVD   strip_cStride(R0), R12; \
	MOVD   strip_width(R0), R14; \
	MOVD   ZR, R13; \
wide: \
	CMP    $64, R14; \
	BLT    vector; \
	BEGIN_TILE; \
	CLEAR(V8, V9, V10, V11); \
	CLEAR(V12, V13, V14, V15); \
	CLEAR(V16, V17, V18, V19); \
	CLEAR(V20, V21, V22, V23); \
wideStep: \
	VLD1.P (R7)(R11), [V24.T, V25.T, V26.T, V27.T]; \
	WIDE_ROW(T, R1, V0, V1, V2, V3); \
	WIDE_ROW(T, R2, V4, V5, V6, V7); \
	WIDE_ROW(T, R3, V8, V9, V10, V11); \
	WIDE_ROW(T, R4, V12, V13, V14, V15); \
	WIDE_ROW(T, R5, V16, V17, V18, V19); \
	WIDE_ROW(T, R6, V20, V21, V22, V23); \
	SUB    $1, R9; \
	CBNZ   R9, wideStep; \
	MOVD   strip_rows(R0), R9; \
	WIDE_STORE(T, V0, V1, V2, V3); \
	WIDE_STORE(T, V4, V5, V6, V7); \
	WIDE_STORE(T, V8, V9, V10, V11); \
	WIDE_STORE(T, V12, V13, V14, V15); \
	WIDE_STORE(T, V16, V17, V18, V19); \
	WIDE_STORE(T, V20, V21, V22, V23); \
wideDone: \
	ADVANCE(64, wide); \
	NARROW_TILES(T, FMOVQ, 16, vector, vectorStep, vectorDone, tail) \
	NARROW_TILES(T, MOVE_VALUE, valueBytes, value, valueStep, valueDone, end)

// func strip32(s *strip, alpha float32)
TEXT ·strip32(SB), NOSPLIT, $0-12
	MOVD  s+0(FP), R0
	FMOVS alpha+8(FP), F31
	VDUP  V31.S[0], V31.S4
	STRIP(S4, FMOVS, 4)
	RET

// func strip64(s *strip, alpha float64)
TEXT ·strip64(SB), NOSPLIT, $0-16
	MOVD  s+0(FP), R0
	FMOVD alpha+8(FP), F31
	VDUP  V31.D[0], V31.D2
	STRIP(D2, FMOVD, 8)
	RET
