run: ./tile potrf {{a}}
inputs:
  a: {file: true}
keep: [tile.bin]
