run: ./stencil-{{device}} -n {{n}} {{bx}} {{by}} {{rows}}
inputs:
  n: {int: [32, 4096], log: true}
knobs:
  device: [cpu, gpu]
  bx: {choices: [16, 8, 32, 64, 128, 256], flag: -bx, when: 'device == "gpu"'}
  by: {choices: [16, 1, 2, 4, 8, 32], flag: -by, when: 'device == "gpu"'}
  rows: {choices: [1, 2, 4, 8], flag: -rows, when: 'device == "gpu"'}
where:
  - bx * by <= 1024                          # threads in a block
  - 4 * (bx + 2) * (by * rows + 2) <= 49152  # bytes of its tile
outputs:
  error: '^error = (\S+)'
require: [error <= 1e-3]
timeout: 2m
