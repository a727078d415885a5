# Two reactions in a row, A → B → C. Run `go build -o react .` first.
run: ./react -k1 {{k1}} -k2 {{k2}} -energy {{energy}} -kelvin {{kelvin}} -minutes {{minutes}}

inputs:
  # Properties of the chemistry. Their ranges are the prior of a calibration.
  k1: {range: [0.05, 1], log: true}
  k2: {range: [0.02, 0.5], log: true}
  energy: {range: [40, 100]}
  # What an experimenter sets.
  kelvin: {range: [310, 350], default: 330}
  minutes: {range: [1, 20], log: true, default: 5}

outputs:
  a: '^a = (\S+)'
  b: '^b = (\S+)'
