//go:build !purego

#include "textflag.h"

#define LOAD_PANEL(from, p, q, r, s) \
	VMOVUPS (from), p; \
	VMOVUPS 64(from), q; \
	VMOVUPS 128(from), r; \
	VMOVUPS 192(from), s

#define STORE_PANEL(p, q, r, s) \
	VMOVUPS p, (DI); \
	VMOVUPS q, 64(DI); \
	VMOVUPS r, 128(DI); \
	VMOVUPS s, 192(DI)

// ONE_INPUT adds the next input's share to a panel, and moves on.
#define ONE_INPUT(p, q, r, s) \
	VBROADCASTSS (AX), Z8; \
	VFMADD231PS  (BX), Z8, p; \
	VFMADD231PS  64(BX), Z8, q; \
	VFMADD231PS  128(BX), Z8, r; \
	VFMADD231PS  192(BX), Z8, s; \
	ADDQ         $4, AX; \
	ADDQ         $256, BX

// func denseAVX512(out, in, weights, bias []float32)
//
// Even and odd inputs have sums of their own, to hide the latency of each step.
TEXT ·denseAVX512(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ weights_base+48(FP), BX
	MOVQ bias_base+72(FP), SI
	SHRQ $6, R8

panel:
	MOVQ   in_base+24(FP), AX
	MOVQ   in_len+32(FP), CX
	LOAD_PANEL(SI, Z0, Z1, Z2, Z3)
	VPXORD Z4, Z4, Z4
	VPXORD Z5, Z5, Z5
	VPXORD Z6, Z6, Z6
	VPXORD Z7, Z7, Z7
	SHRQ   $1, CX
	JCC    even
	ONE_INPUT(Z4, Z5, Z6, Z7)

even:
	TESTQ CX, CX
	JZ    store

pair:
	ONE_INPUT(Z0, Z1, Z2, Z3)
	ONE_INPUT(Z4, Z5, Z6, Z7)
	DECQ CX
	JNZ  pair

store:
	VADDPS Z4, Z0, Z0
	VADDPS Z5, Z1, Z1
	VADDPS Z6, Z2, Z2
	VADDPS Z7, Z3, Z3
	STORE_PANEL(Z0, Z1, Z2, Z3)
	ADDQ   $256, SI
	ADDQ   $256, DI
	DECQ   R8
	JNZ    panel
	VZEROUPPER
	RET

#define TILE_ROW(from, p, q, r, s) \
	VBROADCASTSS from, Z28; \
	VFMADD231PS  Z24, Z28, p; \
	VFMADD231PS  Z25, Z28, q; \
	VFMADD231PS  Z26, Z28, r; \
	VFMADD231PS  Z27, Z28, s

#define TILE_STORE(p, q, r, s) \
	STORE_PANEL(p, q, r, s); \
	ADDQ R8, DI

// func tileAVX512(out, in, weights, bias *float32, inputs, outStride, inStride int)
//
// AX runs along rows 0 to 2 of the inputs, and R9 along rows 3 to 5.
TEXT ·tileAVX512(SB), NOSPLIT, $0-56
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), AX
	MOVQ weights+16(FP), BX
	MOVQ bias+24(FP), SI
	MOVQ inputs+32(FP), CX
	MOVQ outStride+40(FP), R8
	MOVQ inStride+48(FP), DX
	SHLQ $2, R8
	SHLQ $2, DX
	LEAQ (AX)(DX*2), R9
	ADDQ DX, R9
	LOAD_PANEL(SI, Z0, Z1, Z2, Z3)
	LOAD_PANEL(SI, Z4, Z5, Z6, Z7)
	LOAD_PANEL(SI, Z8, Z9, Z10, Z11)
	LOAD_PANEL(SI, Z12, Z13, Z14, Z15)
	LOAD_PANEL(SI, Z16, Z17, Z18, Z19)
	LOAD_PANEL(SI, Z20, Z21, Z22, Z23)

input:
	LOAD_PANEL(BX, Z24, Z25, Z26, Z27)
	TILE_ROW((AX), Z0, Z1, Z2, Z3)
	TILE_ROW((AX)(DX*1), Z4, Z5, Z6, Z7)
	TILE_ROW((AX)(DX*2), Z8, Z9, Z10, Z11)
	TILE_ROW((R9), Z12, Z13, Z14, Z15)
	TILE_ROW((R9)(DX*1), Z16, Z17, Z18, Z19)
	TILE_ROW((R9)(DX*2), Z20, Z21, Z22, Z23)
	ADDQ $4, AX
	ADDQ $4, R9
	ADDQ $256, BX
	DECQ CX
	JNZ  input

	TILE_STORE(Z0, Z1, Z2, Z3)
	TILE_STORE(Z4, Z5, Z6, Z7)
	TILE_STORE(Z8, Z9, Z10, Z11)
	TILE_STORE(Z12, Z13, Z14, Z15)
	TILE_STORE(Z16, Z17, Z18, Z19)
	TILE_STORE(Z20, Z21, Z22, Z23)
	VZEROUPPER
	RET

// func dotsSIMD(out, in, weights, bias []float32)
TEXT ·dotsSIMD(SB), NOSPLIT, $0-96
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ in_len+32(FP), DX
	MOVQ weights_base+48(FP), BX
	MOVQ bias_base+72(FP), SI
	SHLQ $2, DX
	LEAQ (DX)(DX*2), R9

four:
	MOVQ   in_base+24(FP), AX
	MOVQ   DX, CX
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3

eight:
	VMOVUPS     (AX), Y4
	VFMADD231PS (BX), Y4, Y0
	VFMADD231PS (BX)(DX*1), Y4, Y1
	VFMADD231PS (BX)(DX*2), Y4, Y2
	VFMADD231PS (BX)(R9*1), Y4, Y3
	ADDQ        $32, AX
	ADDQ        $32, BX
	SUBQ        $32, CX
	JNZ         eight

	VHADDPS      Y1, Y0, Y0
	VHADDPS      Y3, Y2, Y2
	VHADDPS      Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       (SI), X0, X0
	VADDPS       X1, X0, X0
	VMOVUPS      X0, (DI)
	ADDQ         R9, BX
	ADDQ         $16, SI
	ADDQ         $16, DI
	SUBQ         $4, R8
	JNZ          four
	VZEROUPPER
	RET

// func dotsAVX512(out, in, weights, bias *float32, rows, inputs, outStride, inStride int)
//
// BX and R11 to R13 are the four rows of the weights.
TEXT ·dotsAVX512(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), AX
	MOVQ weights+16(FP), BX
	MOVQ bias+24(FP), SI
	MOVQ rows+32(FP), R8
	MOVQ inputs+40(FP), DX
	MOVQ outStride+48(FP), R9
	MOVQ inStride+56(FP), R10
	LEAQ (BX)(DX*4), R11
	LEAQ (R11)(DX*4), R12
	LEAQ (R12)(DX*4), R13

row:
	VXORPS X0, X0, X0
	VXORPS X1, X1, X1
	VXORPS X2, X2, X2
	VXORPS X3, X3, X3
	XORQ   CX, CX

sixteen:
	VMOVUPS     (AX)(CX*4), Z4
	VFMADD231PS (BX)(CX*4), Z4, Z0
	VFMADD231PS (R11)(CX*4), Z4, Z1
	VFMADD231PS (R12)(CX*4), Z4, Z2
	VFMADD231PS (R13)(CX*4), Z4, Z3
	ADDQ        $16, CX
	CMPQ        CX, DX
	JLT         sixteen

	// Each 128-bit lane comes to hold its share of the four sums, and the lanes are added.
	VUNPCKLPS     Z1, Z0, Z4
	VUNPCKHPS     Z1, Z0, Z0
	VUNPCKLPS     Z3, Z2, Z5
	VUNPCKHPS     Z3, Z2, Z2
	VADDPS        Z4, Z0, Z0
	VADDPS        Z5, Z2, Z2
	VUNPCKLPD     Z2, Z0, Z4
	VUNPCKHPD     Z2, Z0, Z0
	VADDPS        Z4, Z0, Z0
	VEXTRACTF64X4 $1, Z0, Y1
	VADDPS        Y1, Y0, Y0
	VEXTRACTF128  $1, Y0, X1
	VADDPS        (SI), X0, X0
	VADDPS        X1, X0, X0
	VMOVUPS       X0, (DI)
	LEAQ          (DI)(R9*4), DI
	LEAQ          (AX)(R10*4), AX
	DECQ          R8
	JNZ           row
	VZEROUPPER
	RET

DATA halves<>+0(SB)/4, $0.5
DATA halves<>+4(SB)/4, $0.25
GLOBL halves<>(SB), RODATA|NOPTR, $8

// func squareplusAVX512(dst, x []float32)
//
// The root of s is y + (s - y²)·r/2, with r an estimate of 1/√s and y = s·r.
TEXT ·squareplusAVX512(SB), NOSPLIT, $0-48
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         x_base+24(FP), SI
	VBROADCASTSS halves<>+0(SB), Z4
	VBROADCASTSS halves<>+4(SB), Z5

sixteen:
	VMOVUPS      (SI), Z0
	VMOVAPS      Z5, Z1
	VFMADD231PS  Z0, Z0, Z1
	VRSQRT14PS   Z1, Z2
	VMULPS       Z1, Z2, Z3
	VMULPS       Z5, Z2, Z2
	VFNMADD231PS Z3, Z3, Z1
	VADDPS       Z3, Z0, Z0
	VMULPS       Z4, Z0, Z0
	VFMADD231PS  Z1, Z2, Z0
	VMOVUPS      Z0, (DI)
	ADDQ         $64, SI
	ADDQ         $64, DI
	SUBQ         $16, CX
	JGT          sixteen
	VZEROUPPER
	RET
