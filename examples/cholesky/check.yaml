run: ./tile check {{diagonal}} {{below}}
inputs:
  diagonal: {file: true}
  below: {file: true}
outputs:
  residual: '^residual (\S+)'
require:
  - residual < 1e-12
