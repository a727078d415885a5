# A field from a field: the final state of a flow from its initial state.
# Run `go build -o burgers .` first.
run: ./burgers -initial {{initial}} -viscosity 0.05 -final final.dat

inputs:
  initial: {file: true, field: true}

outputs:
  final: {file: final.dat, column: 2, tolerance: 0.01}

timeout: 60s
