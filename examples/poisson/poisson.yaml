# The fastest PETSc solver that gets the five-point Laplacian right. Run `make` first.
run: >-
  ./ex2 -m {{n}} -n {{n}} -ksp_rtol 1e-9
  -ksp_type {{ksp}} -pc_type {{pc}} {{levels}} {{omega}}
  -ksp_error_if_not_converged -options_left
env:
  OMP_NUM_THREADS: 1
  OPENBLAS_NUM_THREADS: 1
  # One rank needs neither Open MPI's daemon nor its search for networks.
  OMPI_MCA_ess_singleton_isolated: 1
  OMPI_MCA_pml: ob1
  OMPI_MCA_btl: self,vader

inputs:
  n: {int: [48, 512], default: 320}

# The defaults are PETSc's: GMRES with ILU(0).
knobs:
  ksp: [gmres, cg, bcgs, richardson, preonly]
  pc: [ilu, none, jacobi, sor, icc, gamg, hypre, lu, cholesky]
  levels: {int: [0, 3], default: 0, flag: -pc_factor_levels, when: 'pc == "ilu" || pc == "icc"'}
  omega: {range: [1, 1.9], default: 1, flag: -pc_sor_omega, when: 'pc == "sor"'}

outputs:
  error: 'Norm of error (\S+)'
  iterations: 'Norm of error \S+ iterations (\d+)'
# `preonly` without a direct solver is quick, exits 0 and is wrong.
require:
  - error <= 1e-3
# PETSc ignores an option that has no effect. This fails a run whose
# preconditioner did not take its settings.
fail_on: '^Option left: name:-pc_'

minimize: cpu_seconds
timeout: 60s
