//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// LEVEL leaves in offset, whose number is o, the integers for x, whose number is n.
#define LEVEL(x, n, scale, offset, o) \
	SQUAREPLUS(x, n); \
	VFMLA x.S4, scale.S4, offset.S4; \
	FCVTNS(o, o)

// func squareplusBytesSIMD(dst *[Panel]uint8, x, scale, offset *[Panel]float32)
TEXT ·squareplusBytesSIMD(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD x+8(FP), R2
	MOVD scale+16(FP), R3
	MOVD offset+24(FP), R5
	MOVD $const_Panel, R4
	BEGIN_SQUAREPLUS

sixteen:
	VLD1.P 64(R2), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1.P 64(R3), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1.P 64(R5), [V8.S4, V9.S4, V10.S4, V11.S4]
	LEVEL(V0, 0, V4, V8, 8)
	LEVEL(V1, 1, V5, V9, 9)
	LEVEL(V2, 2, V6, V10, 10)
	LEVEL(V3, 3, V7, V11, 11)
	SQXTUN(8, 0)
	SQXTUN2(9, 0)
	SQXTUN(10, 1)
	SQXTUN2(11, 1)
	UQXTN(0, 2)
	UQXTN2(1, 2)
	VST1.P [V2.B16], 16(R0)
	SUB    $16, R4
	CBNZ   R4, sixteen
	RET

// ADD_QUARTER adds one quad of the inputs in V20 to the four sums from number n on.
#define ADD_QUARTER(lane, n) \
	VLD1.P 64(R5), [V16.B16, V17.B16, V18.B16, V19.B16]; \
	SDOT(20, lane, 16, n); \
	SDOT(20, lane, 17, n+1); \
	SDOT(20, lane, 18, n+2); \
	SDOT(20, lane, 19, n+3)

#define ADD_QUAD(lane) \
	ADD_QUARTER(lane, 0); \
	ADD_QUARTER(lane, 4); \
	ADD_QUARTER(lane, 8); \
	ADD_QUARTER(lane, 12)

#define ACTIVATE(sum, n) \
	VLD1.P 16(R7), [V16.S4]; \
	VLD1.P 16(R8), [V17.S4]; \
	SCVTF(n, n); \
	VFMLA  sum.S4, V16.S4, V17.S4; \
	SQUAREPLUS(V17, 17); \
	VST1.P [V17.S4], 16(R9)

#define ACTIVATE_QUARTER(p, q, r, s, n) \
	ACTIVATE(p, n); \
	ACTIVATE(q, n+1); \
	ACTIVATE(r, n+2); \
	ACTIVATE(s, n+3)

// func bytePanelSIMD(p *bytePanel, out *float32, in *uint8, rows, stride int)
TEXT ·bytePanelSIMD(SB), NOSPLIT, $0-40
	MOVD  p+0(FP), R0
	MOVD  out+8(FP), R1
	MOVD  in+16(FP), R2
	MOVD  rows+24(FP), R3
	MOVD  stride+32(FP), R4
	VMOVI $128, V28.B16
	BEGIN_SQUAREPLUS

row:
	MOVD bytePanel_weights(R0), R5
	MOVD (bytePanel_weights+8)(R0), R6
	ADD  $bytePanel_middle, R0, R7
	LOAD_PANEL(R7)

chunk:
	// Flipping the top bit subtracts 128.
	VLD1.P 16(R2), [V20.B16]
	VEOR   V28.B16, V20.B16, V20.B16
	ADD_QUAD(0)
	ADD_QUAD(1)
	ADD_QUAD(2)
	ADD_QUAD(3)
	SUB    $1024, R6
	CBNZ   R6, chunk

	ADD  $bytePanel_scale, R0, R7
	ADD  $bytePanel_bias, R0, R8
	MOVD R1, R9
	ACTIVATE_QUARTER(V0, V1, V2, V3, 0)
	ACTIVATE_QUARTER(V4, V5, V6, V7, 4)
	ACTIVATE_QUARTER(V8, V9, V10, V11, 8)
	ACTIVATE_QUARTER(V12, V13, V14, V15, 12)
	ADD  R4<<2, R1
	SUB  $1, R3
	CBNZ R3, row
	RET
