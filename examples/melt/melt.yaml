# The cheapest time step and neighbour lists that still conserve energy.
run: >-
  lmp -in in.melt -log none
  -var density {{density}} -var temperature {{temperature}} -var seed {{seed}}
  -var dt {{dt}} -var skin {{skin}} -var every {{every}} -var delay {{delay}} -var pair {{pair}}
files: [in.melt]
env:
  OMP_NUM_THREADS: 1
  # One rank needs neither Open MPI's daemon nor its search for networks.
  OMPI_MCA_ess_singleton_isolated: 1
  OMPI_MCA_pml: ob1
  OMPI_MCA_btl: self,vader

inputs:
  density: {range: [0.8, 0.95], default: 0.8442}
  temperature: {range: [1.5, 3.2], default: 3.0}

# The defaults are those of LAMMPS (2021), and break the second limit below.
knobs:
  dt: {range: [0.002, 0.03], log: true, default: 0.005}
  skin: {range: [0.05, 1.0], default: 0.3}
  every: {int: [1, 20], log: true, default: 1}
  delay: [10, 0]
  pair: [lj/cut, lj/cut/opt]
where:
  - delay % every == 0

outputs:
  drift: '^RESULT drift (\S+)'
  dangerous: '^Dangerous builds = (\d+)'
  final_temperature: '^RESULT final_temperature (\S+)'
  pressure: '^RESULT pressure (\S+)'
require:
  - drift <= 2e-3
  - dangerous == 0

minimize: cpu_seconds
timeout: 60s
