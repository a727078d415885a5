# Turbulent flow over a backward-facing step. Run ./copy-case first.
run: simpleFoam
env: {WM_PROJECT_DIR: /usr/share/openfoam}
files: ['0', constant, system]

inputs:
  speed: {range: [8, 13], default: 10}
  viscosity: {range: [1e-5, 4e-5], log: true, default: 1e-5}

# The last time folder of each run becomes, by prediction, the folder 0 of the next.
warm:
  from: ['[1-9]*/U', '[1-9]*/p', '[1-9]*/phi', '[1-9]*/k', '[1-9]*/epsilon', '[1-9]*/nut']
  to: 0/

# Edits come after the start, which holds the inlet's speed too.
edit:
  0/U: {'inlet\s*\{[^}]*uniform \((\S+)': '{{speed}}'}
  constant/transportProperties: {'\nnu\s+(\S+);': '{{viscosity}}'}

outputs:
  iterations: 'converged in (\d+)'
  highest: {file: '[1-9]*/p', pick: max, agree: 2%}
  lowest: {file: '[1-9]*/p', pick: min, agree: 2%}

timeout: 1h
