# Builds PETSc's own tutorial program, unchanged.
EX2 ?= $(firstword $(wildcard \
	$(PETSC_DIR)/share/petsc/examples/src/ksp/ksp/tutorials/ex2.c \
	$(PETSC_DIR)/src/ksp/ksp/tutorials/ex2.c \
	/usr/share/petsc/*/share/petsc/examples/src/ksp/ksp/tutorials/ex2.c))
MPICC ?= mpicc

ex2: $(EX2)
	@test -n "$(EX2)" || { echo "PETSc's ex2.c was not found. On Debian 12, install libpetsc-real3.18-dev and libpetsc3.18-dev-examples; elsewhere, set PETSC_DIR or EX2." >&2; exit 1; }
	$(MPICC) -O2 $(EX2) -o $@ $$(pkg-config --cflags --libs petsc) -lm

clean:
	rm -f ex2

.PHONY: clean
