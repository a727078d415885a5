# How a salt arranges itself between two walls. There is nothing to tune here:
# the gain comes from answering without a run.
run: >-
  lmp -in in.ions -log none
  -var gap {{gap}} -var valency {{valency}} -var conc {{conc}} -var diameter {{diameter}}
  -var seed {{seed}}
files: [in.ions]
env:
  OMP_NUM_THREADS: 1
  # One rank needs neither Open MPI's daemon nor its search for networks.
  OMPI_MCA_ess_singleton_isolated: 1
  OMPI_MCA_pml: ob1
  OMPI_MCA_btl: self,vader

inputs:
  gap: {range: [3, 4], default: 3.5}                  # nm
  valency: {int: [1, 3], default: 1}                  # of the cations
  conc: {range: [0.3, 0.9], log: true, default: 0.5}  # mol/L of cations
  diameter: {range: [0.5, 0.75], default: 0.6}        # nm

# Densities of cations in mol/L. A tolerance below the scatter between seeds
# could never be met; the README gives that scatter.
outputs:
  contact: {match: '^RESULT contact (\S+)', tolerance: 20%}
  mid: {match: '^RESULT mid (\S+)', tolerance: 20%}
  peak: {match: '^RESULT peak (\S+)', tolerance: 20%}
  temperature: '^RESULT temperature (\S+)'
  # 40 slices, per nm^3. One slice is too noisy for a useful tolerance, so only real runs give it.
  profile: {file: profile.dat, column: 4, last: 40}

# A run that did not keep to its bath's temperature sampled something else.
require:
  - temperature > 0.85
  - temperature < 1.15

timeout: 120s
