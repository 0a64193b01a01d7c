schema_version: "1.1"
tables:
  samples:
    path: samples.csv
    steps:
      - pivot: {by: outcome, names: gender, values: score}
      - calculate: {m: man - woman}
metrics:
  - {name: m, unit: score}
claims:
  - {id: a, metric: m, value: 0.5}
