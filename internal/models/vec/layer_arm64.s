//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

#define STORE_PANEL(to) \
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(to); \
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(to); \
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(to); \
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], 64(to)

#define QUARTER_PANEL(p, q, r, s) \
	VLD1.P 64(R2), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VFMLA  V16.S4, V20.S4, p.S4; \
	VFMLA  V17.S4, V20.S4, q.S4; \
	VFMLA  V18.S4, V20.S4, r.S4; \
	VFMLA  V19.S4, V20.S4, s.S4

// func denseSIMD(out, in, weights, bias []float32)
TEXT ·denseSIMD(SB), NOSPLIT, $0-96
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD weights_base+48(FP), R2
	MOVD bias_base+72(FP), R3
	LSR  $6, R1

panel:
	MOVD in_base+24(FP), R4
	MOVD in_len+32(FP), R5
	LOAD_PANEL(R3)

input:
	VLD1R.P 4(R4), [V20.S4]
	QUARTER_PANEL(V0, V1, V2, V3)
	QUARTER_PANEL(V4, V5, V6, V7)
	QUARTER_PANEL(V8, V9, V10, V11)
	QUARTER_PANEL(V12, V13, V14, V15)
	SUB     $1, R5
	CBNZ    R5, input

	STORE_PANEL(R0)
	SUB  $1, R1
	CBNZ R1, panel
	RET

#define ADD_EIGHT(from, low, high) \
	VLD1.P 32(from), [V10.S4, V11.S4]; \
	VFMLA  V8.S4, V10.S4, low.S4; \
	VFMLA  V9.S4, V11.S4, high.S4

// func dotsSIMD(out, in, weights, bias []float32)
//
// R6 to R9 run along four rows of the weights.
TEXT ·dotsSIMD(SB), NOSPLIT, $0-96
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD weights_base+48(FP), R6
	MOVD bias_base+72(FP), R3

four:
	MOVD in_base+24(FP), R4
	MOVD in_len+32(FP), R5
	ADD  R5<<2, R6, R7
	ADD  R5<<2, R7, R8
	ADD  R5<<2, R8, R9
	CLEAR(V0, V1, V2, V3)
	CLEAR(V4, V5, V6, V7)

eight:
	VLD1.P 32(R4), [V8.S4, V9.S4]
	ADD_EIGHT(R6, V0, V4)
	ADD_EIGHT(R7, V1, V5)
	ADD_EIGHT(R8, V2, V6)
	ADD_EIGHT(R9, V3, V7)
	SUB    $8, R5
	CBNZ   R5, eight

	FADD(SINGLES, 4, 0, 0)
	FADD(SINGLES, 5, 1, 1)
	FADD(SINGLES, 6, 2, 2)
	FADD(SINGLES, 7, 3, 3)
	FADDP(SINGLES, 1, 0, 0)
	FADDP(SINGLES, 3, 2, 2)
	FADDP(SINGLES, 2, 0, 0)
	VLD1.P 16(R3), [V1.S4]
	FADD(SINGLES, 1, 0, 0)
	VST1.P [V0.S4], 16(R0)
	MOVD   R9, R6
	SUB    $4, R1
	CBNZ   R1, four
	RET
