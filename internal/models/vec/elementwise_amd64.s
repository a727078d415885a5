//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func axpySIMD(y []float64, alpha float64, x []float64)
TEXT ·axpySIMD(SB), NOSPLIT, $0-56
	MOVQ         y_base+0(FP), DI
	MOVQ         y_len+8(FP), CX
	VBROADCASTSD alpha+24(FP), Y2
	MOVQ         x_base+32(FP), SI

eight:
	CMPQ        CX, $8
	JLT         one
	VMOVUPD     (DI), Y0
	VMOVUPD     32(DI), Y1
	VFMADD231PD (SI), Y2, Y0
	VFMADD231PD 32(SI), Y2, Y1
	VMOVUPD     Y0, (DI)
	VMOVUPD     Y1, 32(DI)
	ADDQ        $64, SI
	ADDQ        $64, DI
	SUBQ        $8, CX
	JMP         eight

one:
	DECQ        CX
	JLT         done
	VMOVSD      (DI)(CX*8), X0
	VFMADD231SD (SI)(CX*8), X2, X0
	VMOVSD      X0, (DI)(CX*8)
	JMP         one

done:
	VZEROUPPER
	RET

// func mulAddEachSIMD(sum, a, b []float64)
TEXT ·mulAddEachSIMD(SB), NOSPLIT, $0-72
	MOVQ sum_base+0(FP), DI
	MOVQ sum_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), BX

four:
	CMPQ        CX, $4
	JLT         one
	VMOVUPD     (DI), Y0
	VMOVUPD     (SI), Y1
	VFMADD231PD (BX), Y1, Y0
	VMOVUPD     Y0, (DI)
	ADDQ        $32, SI
	ADDQ        $32, BX
	ADDQ        $32, DI
	SUBQ        $4, CX
	JMP         four

one:
	DECQ        CX
	JLT         done
	VMOVSD      (DI)(CX*8), X0
	VMOVSD      (SI)(CX*8), X1
	VFMADD231SD (BX)(CX*8), X1, X0
	VMOVSD      X0, (DI)(CX*8)
	JMP         one

done:
	VZEROUPPER
	RET

#define ADD_SQUARE(offset, sum) \
	VSUBPD      offset(BX), Y4, Y5; \
	VFMADD231PD Y5, Y5, sum

// func distancesSIMD(dst, point, columns []float64, stride int)
//
// The last block of 16 columns overlaps the one before it, so there is no tail.
TEXT ·distancesSIMD(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R8
	MOVQ columns_base+48(FP), SI
	MOVQ stride+72(FP), DX
	SUBQ $16, R8
	XORQ R9, R9

block:
	MOVQ   point_base+24(FP), AX
	MOVQ   point_len+32(FP), CX
	LEAQ   (SI)(R9*8), BX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3

coordinate:
	VBROADCASTSD (AX), Y4
	ADD_SQUARE(0, Y0)
	ADD_SQUARE(32, Y1)
	ADD_SQUARE(64, Y2)
	ADD_SQUARE(96, Y3)
	ADDQ         $8, AX
	LEAQ         (BX)(DX*8), BX
	DECQ         CX
	JNZ          coordinate

	VMOVUPD Y0, (DI)(R9*8)
	VMOVUPD Y1, 32(DI)(R9*8)
	VMOVUPD Y2, 64(DI)(R9*8)
	VMOVUPD Y3, 96(DI)(R9*8)
	CMPQ    R9, R8
	JEQ     done
	ADDQ    $16, R9
	CMPQ    R9, R8
	CMOVQGT R8, R9
	JMP     block

done:
	VZEROUPPER
	RET

// The steps of decaySIMD each work on two vectors, to hide their latency.

#define SPLAT2(from, p, q) \
	VBROADCASTSD from, p; \
	VMOVAPD      p, q

// HORNER sets p = p·x + c and q = q·y + c.
#define HORNER(c, p, q, x, y) \
	VBROADCASTSD c, Y8; \
	VFMADD213PD  Y8, x, p; \
	VFMADD213PD  Y8, y, q

#define TAYLOR(offset) HORNER(offset(BX), Y6, Y7, Y4, Y5)
#define POLYNOMIAL(offset) HORNER(offset(AX), Y2, Y3, Y0, Y1)

// func decaySIMD(d *Decay, value, slope []float64, table *float64)
TEXT ·decaySIMD(SB), NOSPLIT, $0-64
	MOVQ         d+0(FP), AX
	MOVQ         value_base+8(FP), DI
	MOVQ         value_len+16(FP), CX
	MOVQ         slope_base+32(FP), SI
	MOVQ         table+56(FP), BX
	VBROADCASTSD (BX), Y11
	VBROADCASTSD 8(BX), Y12
	VBROADCASTSD 16(BX), Y13
	VBROADCASTSD 24(BX), Y14
	VBROADCASTSD 32(BX), Y10

eight:
	SUBQ    $8, CX
	JLT     done
	VMOVUPD (DI), Y0
	VMOVUPD 32(DI), Y1
	CMPB    Decay_Root(AX), $0
	JEQ     reduce
	VSQRTPD Y0, Y0
	VSQRTPD Y1, Y1

reduce:
	VMINPD Y0, Y11, Y0
	VMINPD Y1, Y11, Y1

	// Adding 1.5·2⁵² rounds to the integer n and leaves it in the low bits.
	VMOVAPD     Y13, Y2
	VMOVAPD     Y13, Y3
	VFMADD231PD Y0, Y12, Y2
	VFMADD231PD Y1, Y12, Y3
	VSUBPD      Y13, Y2, Y6
	VSUBPD      Y13, Y3, Y7
	VMOVAPD     Y0, Y4
	VMOVAPD     Y1, Y5
	VFMSUB231PD Y6, Y14, Y4
	VFMSUB231PD Y7, Y14, Y5
	VFMADD231PD Y6, Y10, Y4
	VFMADD231PD Y7, Y10, Y5

	SPLAT2(40(BX), Y6, Y7)
	TAYLOR(48)
	TAYLOR(56)
	TAYLOR(64)
	TAYLOR(72)
	TAYLOR(80)
	TAYLOR(88)
	TAYLOR(96)
	TAYLOR(104)
	TAYLOR(112)
	TAYLOR(120)
	TAYLOR(128)
	TAYLOR(128)

	// Adding n to the exponent multiplies by 2ⁿ.
	VPSLLQ $52, Y2, Y2
	VPSLLQ $52, Y3, Y3
	VPADDQ Y2, Y6, Y6
	VPADDQ Y3, Y7, Y7

	SPLAT2((Decay_Value+24)(AX), Y2, Y3)
	POLYNOMIAL((Decay_Value+16))
	POLYNOMIAL((Decay_Value+8))
	POLYNOMIAL(Decay_Value)
	VMULPD  Y6, Y2, Y2
	VMULPD  Y7, Y3, Y3
	VMOVUPD Y2, (DI)
	VMOVUPD Y3, 32(DI)

	SPLAT2((Decay_Slope+16)(AX), Y2, Y3)
	POLYNOMIAL((Decay_Slope+8))
	POLYNOMIAL(Decay_Slope)
	VMULPD  Y6, Y2, Y2
	VMULPD  Y7, Y3, Y3
	VMOVUPD Y2, (SI)
	VMOVUPD Y3, 32(SI)

	ADDQ $64, DI
	ADDQ $64, SI
	JMP  eight

done:
	VZEROUPPER
	RET

DATA fractions<>+0(SB)/4, $0.5
DATA fractions<>+4(SB)/4, $0.25
DATA fractions<>+8(SB)/4, $0.0625
GLOBL fractions<>(SB), RODATA|NOPTR, $12

// func squareplusSIMD(dst, x []float32)
TEXT ·squareplusSIMD(SB), NOSPLIT, $0-48
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         x_base+24(FP), SI
	VBROADCASTSS fractions<>+0(SB), Y2
	VBROADCASTSS fractions<>+4(SB), Y3

eight:
	VMOVUPS     (SI), Y0
	VMOVAPS     Y3, Y1
	VFMADD231PS Y0, Y0, Y1
	VSQRTPS     Y1, Y1
	VADDPS      Y1, Y0, Y0
	VMULPS      Y2, Y0, Y0
	VMOVUPS     Y0, (DI)
	ADDQ        $32, SI
	ADDQ        $32, DI
	SUBQ        $8, CX
	JGT         eight
	VZEROUPPER
	RET

// func squareplusSlopeSIMD(dst, y, g []float32)
TEXT ·squareplusSlopeSIMD(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         y_base+24(FP), SI
	MOVQ         g_base+48(FP), BX
	VBROADCASTSS fractions<>+8(SB), Y2

eight:
	VMOVUPS (SI), Y0
	VMULPS  Y0, Y0, Y0
	VADDPS  Y2, Y0, Y1
	VDIVPS  Y1, Y0, Y0
	VMULPS  (BX), Y0, Y0
	VMOVUPS Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, BX
	ADDQ    $32, DI
	SUBQ    $8, CX
	JGT     eight
	VZEROUPPER
	RET
