//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA half<>+0(SB)/4, $0.5
GLOBL half<>(SB), RODATA|NOPTR, $4

DATA quarter<>+0(SB)/4, $0.25
GLOBL quarter<>(SB), RODATA|NOPTR, $4

DATA ones<>+0(SB)/4, $0x00010001
GLOBL ones<>(SB), RODATA|NOPTR, $4

// Packing works within 128-bit lanes. These put its groups of four bytes back in order.
DATA order256<>+0(SB)/8, $0x0703060205010400
GLOBL order256<>(SB), RODATA|NOPTR, $8

DATA order512<>+0(SB)/8, $0x0d0905010c080400
DATA order512<>+8(SB)/8, $0x0f0b07030e0a0602
GLOBL order512<>(SB), RODATA|NOPTR, $16

// TWICE_SQUAREPLUS sets x to x + √(x²+1/4). The AVX-512 form takes the root of s as s/√s, by an estimate.
#define TWICE_SQUAREPLUS_256(x) \
	VMOVAPS     Y14, Y12; \
	VFMADD231PS x, x, Y12; \
	VSQRTPS     Y12, Y12; \
	VADDPS      Y12, x, x

#define TWICE_SQUAREPLUS_512(x) \
	VMOVAPS     Z14, Z12; \
	VFMADD231PS x, x, Z12; \
	VRSQRT14PS  Z12, Z13; \
	VFMADD231PS Z12, Z13, x

// LEVEL turns the sums in x into integers. The scale is halved.
#define LEVEL(TWICE_SQUAREPLUS, x, scale, offset) \
	TWICE_SQUAREPLUS(x); \
	VFMADD213PS offset, scale, x; \
	VCVTPS2DQ   x, x

#define STORE_BYTES(p, q, r, s, order, to) \
	VPACKSSDW q, p, p; \
	VPACKSSDW s, r, r; \
	VPACKUSWB r, p, p; \
	VPERMD    p, order, p; \
	VMOVUPS   p, to

#define LOAD_LEVEL(at, x) \
	VMOVUPS at(SI)(CX*4), x; \
	VMULPS  at(AX)(CX*4), Y15, Y4; \
	LEVEL(TWICE_SQUAREPLUS_256, x, Y4, at(BX)(CX*4))

// func squareplusBytesSIMD(dst *[Panel]uint8, x, scale, offset *[Panel]float32)
TEXT ·squareplusBytesSIMD(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         scale+16(FP), AX
	MOVQ         offset+24(FP), BX
	VBROADCASTSS quarter<>(SB), Y14
	VBROADCASTSS half<>(SB), Y15
	VPMOVZXBD    order256<>(SB), Y13
	XORQ         CX, CX

halfPanel:
	LOAD_LEVEL(0, Y0)
	LOAD_LEVEL(32, Y1)
	LOAD_LEVEL(64, Y2)
	LOAD_LEVEL(96, Y3)
	STORE_BYTES(Y0, Y1, Y2, Y3, Y13, (DI)(CX*1))
	ADDQ $32, CX
	CMPQ CX, $const_Panel
	JLT  halfPanel
	VZEROUPPER
	RET

// func toBytesAVX512(dst *uint8, in, weights, bias, scale, offset *float32, rows, inputs, stride int)
TEXT ·toBytesAVX512(SB), NOSPLIT, $0-72
	MOVQ         dst+0(FP), DI
	MOVQ         in+8(FP), AX
	MOVQ         bias+24(FP), SI
	MOVQ         scale+32(FP), BX
	MOVQ         offset+40(FP), DX
	MOVQ         rows+48(FP), R8
	MOVQ         inputs+56(FP), R9
	VBROADCASTSS quarter<>(SB), Z14
	VBROADCASTSS half<>(SB), Z15
	VPMOVZXBD    order512<>(SB), Z16
	VMULPS       (BX), Z15, Z4
	VMULPS       64(BX), Z15, Z5
	VMULPS       128(BX), Z15, Z6
	VMULPS       192(BX), Z15, Z7

row:
	MOVQ    weights+16(FP), BX
	VMOVUPS (SI), Z0
	VMOVUPS 64(SI), Z1
	VMOVUPS 128(SI), Z2
	VMOVUPS 192(SI), Z3
	XORQ    CX, CX

input:
	VBROADCASTSS (AX)(CX*4), Z8
	VFMADD231PS  (BX), Z8, Z0
	VFMADD231PS  64(BX), Z8, Z1
	VFMADD231PS  128(BX), Z8, Z2
	VFMADD231PS  192(BX), Z8, Z3
	ADDQ         $256, BX
	INCQ         CX
	CMPQ         CX, R9
	JLT          input

	LEVEL(TWICE_SQUAREPLUS_512, Z0, Z4, (DX))
	LEVEL(TWICE_SQUAREPLUS_512, Z1, Z5, 64(DX))
	LEVEL(TWICE_SQUAREPLUS_512, Z2, Z6, 128(DX))
	LEVEL(TWICE_SQUAREPLUS_512, Z3, Z7, 192(DX))
	STORE_BYTES(Z0, Z1, Z2, Z3, Z16, (DI))
	ADDQ stride+64(FP), DI
	LEAQ (AX)(R9*4), AX
	DECQ R8
	JNZ  row
	VZEROUPPER
	RET

// Both forms of bytePanel take a chunk of inputs at a time, with a quad of them in each of four registers.
//
//	SI  the panel    AX  position in the inputs    BX  position in the weights    CX  their end
//	DI  the row of out    R8  rows left    R9  the stride of out

#define LOAD_CHUNK(p, q, r, s) \
	VPBROADCASTD (AX), p; \
	VPBROADCASTD 4(AX), q; \
	VPBROADCASTD 8(AX), r; \
	VPBROADCASTD 12(AX), s

// ADD_CHUNK adds the chunk's products in 16 bits, and widens them once.
#define ADD_CHUNK(at, sum, p, q, r, s, part, next, ones) \
	VPMADDUBSW (at)(BX), p, part; \
	VPMADDUBSW (at+256)(BX), q, next; \
	VPADDW     next, part, part; \
	VPMADDUBSW (at+512)(BX), r, next; \
	VPADDW     next, part, part; \
	VPMADDUBSW (at+768)(BX), s, next; \
	VPADDW     next, part, part; \
	VPMADDWD   ones, part, part; \
	VPADDD     part, sum, sum

#define ADD_CHUNK_256(at, sum) ADD_CHUNK(at, sum, Y8, Y9, Y10, Y11, Y12, Y13, Y15)
#define ADD_CHUNK_512(at, sum) ADD_CHUNK(at, sum, Z8, Z9, Z10, Z11, Z12, Z13, Z15)

#define NEXT_CHUNK \
	ADDQ $16, AX; \
	ADDQ $1024, BX; \
	CMPQ BX, CX; \
	JNE  chunk

#define ACTIVATE(TWICE_SQUAREPLUS, at, sum, scale, half) \
	VCVTDQ2PS   sum, sum; \
	VMOVUPS     (bytePanel_scale+at)(SI), scale; \
	VFMADD213PS (bytePanel_bias+at)(SI), scale, sum; \
	TWICE_SQUAREPLUS(sum); \
	VMULPS      half, sum, sum; \
	VMOVUPS     sum, at(DI)

#define NEXT_ROW \
	LEAQ (DI)(R9*4), DI; \
	DECQ R8; \
	JNZ  row

#define CLEAR(p, q, r, s) \
	VPXOR p, p, p; \
	VPXOR q, q, q; \
	VPXOR r, r, r; \
	VPXOR s, s, s

// func bytePanelSIMD(p *bytePanel, out *float32, in *uint8, rows, stride int)
TEXT ·bytePanelSIMD(SB), NOSPLIT, $0-40
	MOVQ p+0(FP), SI
	MOVQ out+8(FP), DI
	MOVQ in+16(FP), AX
	MOVQ rows+24(FP), R8
	MOVQ stride+32(FP), R9
	MOVQ bytePanel_weights(SI), CX
	ADDQ (bytePanel_weights+8)(SI), CX

	VBROADCASTSS quarter<>(SB), Y14
	VPBROADCASTD ones<>(SB), Y15

row:
	MOVQ bytePanel_weights(SI), BX
	CLEAR(X0, X1, X2, X3)
	CLEAR(X4, X5, X6, X7)

chunk:
	LOAD_CHUNK(Y8, Y9, Y10, Y11)
	ADD_CHUNK_256(0, Y0)
	ADD_CHUNK_256(32, Y1)
	ADD_CHUNK_256(64, Y2)
	ADD_CHUNK_256(96, Y3)
	ADD_CHUNK_256(128, Y4)
	ADD_CHUNK_256(160, Y5)
	ADD_CHUNK_256(192, Y6)
	ADD_CHUNK_256(224, Y7)
	NEXT_CHUNK

	VBROADCASTSS half<>(SB), Y9
	ACTIVATE(TWICE_SQUAREPLUS_256, 0, Y0, Y8, Y9)
	ACTIVATE(TWICE_SQUAREPLUS_256, 32, Y1, Y8, Y9)
	ACTIVATE(TWICE_SQUAREPLUS_256, 64, Y2, Y8, Y9)
	ACTIVATE(TWICE_SQUAREPLUS_256, 96, Y3, Y8, Y9)
	ACTIVATE(TWICE_SQUAREPLUS_256, 128, Y4, Y8, Y9)
	ACTIVATE(TWICE_SQUAREPLUS_256, 160, Y5, Y8, Y9)
	ACTIVATE(TWICE_SQUAREPLUS_256, 192, Y6, Y8, Y9)
	ACTIVATE(TWICE_SQUAREPLUS_256, 224, Y7, Y8, Y9)
	NEXT_ROW
	VZEROUPPER
	RET

// func bytePanelAVX512(p *bytePanel, out *float32, in *uint8, rows, stride int)
TEXT ·bytePanelAVX512(SB), NOSPLIT, $0-40
	MOVQ p+0(FP), SI
	MOVQ out+8(FP), DI
	MOVQ in+16(FP), AX
	MOVQ rows+24(FP), R8
	MOVQ stride+32(FP), R9
	MOVQ bytePanel_weights(SI), CX
	ADDQ (bytePanel_weights+8)(SI), CX

	VBROADCASTSS quarter<>(SB), Z14
	VPBROADCASTD ones<>(SB), Z15
	VBROADCASTSS half<>(SB), Z16

row:
	MOVQ bytePanel_weights(SI), BX
	CLEAR(X0, X1, X2, X3)

chunk:
	LOAD_CHUNK(Z8, Z9, Z10, Z11)
	ADD_CHUNK_512(0, Z0)
	ADD_CHUNK_512(64, Z1)
	ADD_CHUNK_512(128, Z2)
	ADD_CHUNK_512(192, Z3)
	NEXT_CHUNK

	ACTIVATE(TWICE_SQUAREPLUS_512, 0, Z0, Z8, Z16)
	ACTIVATE(TWICE_SQUAREPLUS_512, 64, Z1, Z8, Z16)
	ACTIVATE(TWICE_SQUAREPLUS_512, 128, Z2, Z8, Z16)
	ACTIVATE(TWICE_SQUAREPLUS_512, 192, Z3, Z8, Z16)
	NEXT_ROW
	VZEROUPPER
	RET
