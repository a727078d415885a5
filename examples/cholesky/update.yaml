run: ./tile update {{a}} {{left}} {{right}}
inputs:
  a: {file: true}
  left: {file: true}
  right: {file: true}
keep: [tile.bin]
