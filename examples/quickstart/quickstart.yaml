# The steady temperature of a plate with a hot spot. Run `go build -o heat .` first.
run: ./heat -spot {{spot}} -cooling {{cooling}} -solver {{solver}} {{omega}} -stop {{stop}}

# The question. surtune never changes these to gain speed.
inputs:
  spot: {range: [0.05, 0.2], default: 0.1}
  cooling: {range: [0, 20], default: 5}

# Choices left to surtune. A list's first value is its default.
knobs:
  solver: [gauss-seidel, sor, cg]
  omega: {range: [1, 1.99], default: 1.5, flag: -omega, when: 'solver == "sor"'}
  stop: {range: [1e-10, 1e-3], log: true, default: 1e-9}

# An output with a tolerance may come from the surrogate.
outputs:
  peak: {match: '^peak = (\S+)', tolerance: 2%}
  mean: {match: '^mean = (\S+)', tolerance: 2%}
  error: '^error = (\S+)'

# Stopping early is fast and wrong. A run that breaks this limit never wins.
require:
  - error <= 1e-3

minimize: cpu_seconds
timeout: 60s
