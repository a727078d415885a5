//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "neon_arm64.h"

// func axpySIMD(y []float64, alpha float64, x []float64)
TEXT ·axpySIMD(SB), NOSPLIT, $0-56
	MOVD  y_base+0(FP), R0
	MOVD  y_len+8(FP), R1
	FMOVD alpha+24(FP), F8
	MOVD  x_base+32(FP), R2
	VDUP  V8.D[0], V8.D2

eight:
	CMP    $8, R1
	BLT    one
	VLD1   (R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P 64(R2), [V4.D2, V5.D2, V6.D2, V7.D2]
	VFMLA  V4.D2, V8.D2, V0.D2
	VFMLA  V5.D2, V8.D2, V1.D2
	VFMLA  V6.D2, V8.D2, V2.D2
	VFMLA  V7.D2, V8.D2, V3.D2
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	SUB    $8, R1
	B      eight

one:
	CBZ     R1, done
	FMOVD   (R0), F0
	FMOVD.P 8(R2), F4
	VFMLA   V4.D2, V8.D2, V0.D2
	FMOVD.P F0, 8(R0)
	SUB     $1, R1
	B       one

done:
	RET

// func mulAddEachSIMD(sum, a, b []float64)
TEXT ·mulAddEachSIMD(SB), NOSPLIT, $0-72
	MOVD sum_base+0(FP), R0
	MOVD sum_len+8(FP), R1
	MOVD a_base+24(FP), R2
	MOVD b_base+48(FP), R3

four:
	CMP    $4, R1
	BLT    one
	VLD1   (R0), [V0.D2, V1.D2]
	VLD1.P 32(R2), [V2.D2, V3.D2]
	VLD1.P 32(R3), [V4.D2, V5.D2]
	VFMLA  V2.D2, V4.D2, V0.D2
	VFMLA  V3.D2, V5.D2, V1.D2
	VST1.P [V0.D2, V1.D2], 32(R0)
	SUB    $4, R1
	B      four

one:
	CBZ     R1, done
	FMOVD   (R0), F0
	FMOVD.P 8(R2), F2
	FMOVD.P 8(R3), F4
	VFMLA   V2.D2, V4.D2, V0.D2
	FMOVD.P F0, 8(R0)
	SUB     $1, R1
	B       one

done:
	RET

#define ADD_SQUARE(x, n, sum) \
	FSUB(DOUBLES, 16, n, n); \
	VFMLA x.D2, x.D2, sum.D2

// func distancesSIMD(dst, point, columns []float64, stride int)
//
// The last block of 16 columns overlaps the one before it, so there is no tail.
TEXT ·distancesSIMD(SB), NOSPLIT, $0-80
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD columns_base+48(FP), R2
	MOVD stride+72(FP), R3
	SUB  $16, R1
	LSL  $3, R3
	SUB  $64, R3
	MOVD ZR, R4

block:
	MOVD point_base+24(FP), R5
	MOVD point_len+32(FP), R6
	ADD  R4<<3, R2, R7
	CLEAR(V0, V1, V2, V3)
	CLEAR(V4, V5, V6, V7)

coordinate:
	VLD1R.P 8(R5), [V16.D2]
	VLD1.P  64(R7), [V8.D2, V9.D2, V10.D2, V11.D2]
	VLD1.P  (R7)(R3), [V12.D2, V13.D2, V14.D2, V15.D2]
	ADD_SQUARE(V8, 8, V0)
	ADD_SQUARE(V9, 9, V1)
	ADD_SQUARE(V10, 10, V2)
	ADD_SQUARE(V11, 11, V3)
	ADD_SQUARE(V12, 12, V4)
	ADD_SQUARE(V13, 13, V5)
	ADD_SQUARE(V14, 14, V6)
	ADD_SQUARE(V15, 15, V7)
	SUB     $1, R6
	CBNZ    R6, coordinate

	ADD    R4<<3, R0, R7
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R7)
	VST1   [V4.D2, V5.D2, V6.D2, V7.D2], (R7)
	CMP    R1, R4
	BEQ    done
	ADD    $16, R4
	CMP    R1, R4
	CSEL   GT, R1, R4, R4
	B      block

done:
	RET

// The steps of decaySIMD each work on two vectors, to hide their latency.

#define COPY2(c, p, q) \
	VMOV c.B16, p.B16; \
	VMOV c.B16, q.B16

// HORNER sets p = c + r·x and q = c + s·y.
#define HORNER(c, r, s, x, y, p, q) \
	COPY2(c, p, q); \
	VFMLA r.D2, x.D2, p.D2; \
	VFMLA s.D2, y.D2, q.D2

// TAYLOR takes the series in V6 and V7 two terms further.
#define TAYLOR(c, d) \
	HORNER(c, V6, V7, V4, V5, V8, V9); \
	HORNER(d, V8, V9, V4, V5, V6, V7)

// TWO_TERMS takes the polynomial in V2 and V3 two terms further.
#define TWO_TERMS(c, d) \
	HORNER(c, V2, V3, V0, V1, V4, V5); \
	HORNER(d, V4, V5, V0, V1, V2, V3)

#define STORE_PRODUCT(to) \
	FMUL(DOUBLES, 6, 2, 2); \
	FMUL(DOUBLES, 7, 3, 3); \
	VST1.P [V2.D2, V3.D2], 32(to)

// func decaySIMD(d *Decay, value, slope []float64, table *float64)
//
// The table is in V14-V30.
TEXT ·decaySIMD(SB), NOSPLIT, $0-64
	MOVD    d+0(FP), R0
	MOVD    value_base+8(FP), R1
	MOVD    value_len+16(FP), R2
	MOVD    slope_base+32(FP), R3
	MOVD    table+56(FP), R4
	MOVBU   Decay_Root(R0), R5
	ADD     $Decay_Value, R0, R6
	ADD     $Decay_Slope, R0, R7
	VLD4R.P 32(R4), [V14.D2, V15.D2, V16.D2, V17.D2]
	VLD4R.P 32(R4), [V18.D2, V19.D2, V20.D2, V21.D2]
	VLD4R.P 32(R4), [V22.D2, V23.D2, V24.D2, V25.D2]
	VLD4R.P 32(R4), [V26.D2, V27.D2, V28.D2, V29.D2]
	VLD1R   (R4), [V30.D2]

four:
	CBZ  R2, done
	VLD1 (R1), [V0.D2, V1.D2]
	CBZ  R5, reduce
	FSQRT(DOUBLES, 0, 0)
	FSQRT(DOUBLES, 1, 1)

reduce:
	FMIN(DOUBLES, 14, 0, 0)
	FMIN(DOUBLES, 14, 1, 1)

	// Adding 1.5·2⁵² rounds to the integer n and leaves it in the low bits.
	HORNER(V16, V15, V15, V0, V1, V2, V3)
	FSUB(DOUBLES, 16, 2, 6)
	FSUB(DOUBLES, 16, 3, 7)
	FNEG(DOUBLES, 0, 4)
	FNEG(DOUBLES, 1, 5)
	VFMLA V6.D2, V17.D2, V4.D2
	VFMLA V7.D2, V17.D2, V5.D2
	VFMLA V6.D2, V18.D2, V4.D2
	VFMLA V7.D2, V18.D2, V5.D2

	COPY2(V19, V6, V7)
	TAYLOR(V20, V21)
	TAYLOR(V22, V23)
	TAYLOR(V24, V25)
	TAYLOR(V26, V27)
	TAYLOR(V28, V29)
	TAYLOR(V30, V30)

	// Adding n to the exponent multiplies by 2ⁿ.
	VSHL $52, V2.D2, V2.D2
	VSHL $52, V3.D2, V3.D2
	VADD V2.D2, V6.D2, V6.D2
	VADD V3.D2, V7.D2, V7.D2

	VLD4R (R6), [V10.D2, V11.D2, V12.D2, V13.D2]
	HORNER(V12, V13, V13, V0, V1, V2, V3)
	TWO_TERMS(V11, V10)
	STORE_PRODUCT(R1)

	VLD3R (R7), [V10.D2, V11.D2, V12.D2]
	COPY2(V12, V2, V3)
	TWO_TERMS(V11, V10)
	STORE_PRODUCT(R3)

	SUB $4, R2
	B   four

done:
	RET

// func squareplusSIMD(dst, x []float32)
TEXT ·squareplusSIMD(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD x_base+24(FP), R2
	BEGIN_SQUAREPLUS

eight:
	VLD1.P 32(R2), [V0.S4, V1.S4]
	SQUAREPLUS(V0, 0)
	SQUAREPLUS(V1, 1)
	VST1.P [V0.S4, V1.S4], 32(R0)
	SUB    $8, R1
	CBNZ   R1, eight
	RET

// func squareplusSlopeSIMD(dst, y, g []float32)
TEXT ·squareplusSlopeSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD y_base+24(FP), R2
	MOVD g_base+48(FP), R3
	SPLAT(0.0625, F3, V3)

four:
	VLD1.P 16(R2), [V0.S4]
	VLD1.P 16(R3), [V2.S4]
	FMUL(SINGLES, 0, 0, 0)
	FADD(SINGLES, 3, 0, 1)
	FDIV(SINGLES, 1, 0, 0)
	FMUL(SINGLES, 2, 0, 0)
	VST1.P [V0.S4], 16(R0)
	SUB    $4, R1
	CBNZ   R1, four
	RET
