run: ./tile trsm {{a}} {{l}}
inputs:
  a: {file: true}
  l: {file: true}
keep: [tile.bin]
