schema_version: "1.0"
tables:
  t: {path: first.csv, rows: samples}
metrics:
  - {name: m, unit: score, compute: {measure: tie-lean}}
claims:
  - {id: a, metric: m, value: 0.50}
