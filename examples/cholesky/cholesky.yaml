# The Cholesky factor of a matrix of tiles x tiles blocks. Run `go build -o tile .` first.
# `A ?? B` is A if that call exists, and else B: step 0 starts from the matrix itself.
inputs:
  tiles: 4
  size: 64    # rows of one tile

nodes:
  matrix:
    app: fill.yaml
    for: {i: 0..tiles-1, j: 0..i}

  potrf:
    app: potrf.yaml
    for: {k: 0..tiles-1}
    inputs:
      a: '{{update[k-1, k, k].files ?? matrix[k, k].files}}/tile.bin'

  trsm:
    app: trsm.yaml
    for: {k: 0..tiles-1, i: k+1..tiles-1}
    inputs:
      a: '{{update[k-1, i, k].files ?? matrix[i, k].files}}/tile.bin'
      l: '{{potrf[k].files}}/tile.bin'

  update:
    app: update.yaml
    for: {k: 0..tiles-1, i: k+1..tiles-1, j: k+1..i}
    inputs:
      a: '{{update[k-1, i, j].files ?? matrix[i, j].files}}/tile.bin'
      left: '{{trsm[k, i].files}}/tile.bin'
      right: '{{trsm[k, j].files}}/tile.bin'

  check:
    app: check.yaml
    inputs:
      diagonal: '{{potrf.table}}'
      below: '{{trsm.table}}'

outputs:
  residual: check.residual
