run: ./tile fill {{size}} {{i}} {{j}}
inputs:
  size: {int: [1, 4096]}
  i: {int: [0, 1000]}
  j: {int: [0, 1000]}
keep: [tile.bin]
