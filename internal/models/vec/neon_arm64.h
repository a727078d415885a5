// NEON instructions that Go's assembler lacks. They take the numbers of registers,
// in Go's order: FSUB(size, m, n, d) sets Vd to Vn - Vm.

#define SINGLES 0
#define DOUBLES 1

#define NEON(op, size, m, n, d) WORD $((op) | ((size)<<22) | ((m)<<16) | ((n)<<5) | (d))

#define FADD(size, m, n, d) NEON(0x4E20D400, size, m, n, d)
#define FSUB(size, m, n, d) NEON(0x4EA0D400, size, m, n, d)
#define FMUL(size, m, n, d) NEON(0x6E20DC00, size, m, n, d)
#define FDIV(size, m, n, d) NEON(0x6E20FC00, size, m, n, d)
#define FMIN(size, m, n, d) NEON(0x4EA0F400, size, m, n, d)
#define FNEG(size, n, d) NEON(0x6EA0F800, size, 0, n, d)
#define FSQRT(size, n, d) NEON(0x6EA1F800, size, 0, n, d)

// FADDP sets Vd to the sums of the pairs of Vn, and then those of Vm.
#define FADDP(size, m, n, d) NEON(0x6E20D400, size, m, n, d)

// These convert 32-bit integers to singles, and singles to the nearest integers.
#define SCVTF(n, d) NEON(0x4E21D800, SINGLES, 0, n, d)
#define FCVTNS(n, d) NEON(0x4E21A800, SINGLES, 0, n, d)

// These narrow with saturation, into the low half of Vd or, with a 2, the high half.
// SQXTUN takes int32 to uint16, and UQXTN takes uint16 to uint8.
#define SQXTUN(n, d) NEON(0x2E612800, 0, 0, n, d)
#define SQXTUN2(n, d) NEON(0x6E612800, 0, 0, n, d)
#define UQXTN(n, d) NEON(0x2E214800, 0, 0, n, d)
#define UQXTN2(n, d) NEON(0x6E214800, 0, 0, n, d)

// SDOT adds to each lane of Vd the dot product of that lane's signed bytes in Vn with those in one lane of Vm.
#define SDOT(m, lane, n, d) NEON(0x4F80E000 | (((lane)&1)<<21) | (((lane)>>1)<<11), 0, m, n, d)

#define CLEAR(p, q, r, s) \
	VMOVI $0, p.B16; \
	VMOVI $0, q.B16; \
	VMOVI $0, r.B16; \
	VMOVI $0, s.B16

// SPLAT fills v, whose first lane is f, with a single.
#define SPLAT(value, f, v) \
	FMOVS $(value), f; \
	VDUP  v.S[0], v.S4

// SQUAREPLUS works in place on x, whose number is n. It needs 1/2 in V30 and 1/4 in V31, and overwrites V29.
#define SQUAREPLUS(x, n) \
	VMOV  V31.B16, V29.B16; \
	VFMLA x.S4, x.S4, V29.S4; \
	FSQRT(SINGLES, 29, 29); \
	FADD(SINGLES, 29, n, n); \
	FMUL(SINGLES, 30, n, n)

#define BEGIN_SQUAREPLUS \
	SPLAT(0.5, F30, V30); \
	SPLAT(0.25, F31, V31)

// LOAD_PANEL fills V0-V15, and advances the pointer.
#define LOAD_PANEL(from) \
	VLD1.P 64(from), [V0.S4, V1.S4, V2.S4, V3.S4]; \
	VLD1.P 64(from), [V4.S4, V5.S4, V6.S4, V7.S4]; \
	VLD1.P 64(from), [V8.S4, V9.S4, V10.S4, V11.S4]; \
	VLD1.P 64(from), [V12.S4, V13.S4, V14.S4, V15.S4]
