# A power law through the rows of a table: contact = amplitude * conc^exponent.
run: awk -f ./fit.awk {{table}}
inputs:
  table: {file: true}
outputs:
  amplitude: '^amplitude (\S+)'
  exponent: '^exponent (\S+)'
