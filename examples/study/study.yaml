# At what concentration does the density of cations at the walls reach a target?
inputs:
  gap: 3.5      # nm; it reaches each app that has an input of this name
  target: 0.8   # mol/L
  points: 4
  replicas: 2

nodes:
  sweep:
    app: ../ions/ions.yaml
    for: {step: 0..points-1, replica: 1..replicas}
    inputs:
      conc: '{{0.3 + 0.6 * step / (points - 1)}}'

  fit:
    app: fit.yaml
    inputs:
      table: '{{sweep.table}}'

  confirm:
    app: ../ions/ions.yaml
    exact: true
    inputs:
      conc: '{{(target / fit.amplitude) ** (1 / fit.exponent)}}'

outputs:
  exponent: fit.exponent
  conc: confirm.conc
  contact: confirm.contact
  sweep: sweep.table
