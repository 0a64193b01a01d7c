schema_version: "1.0"
tables:
  t: {path: harm.csv, rows: samples}
metrics:
  - {name: m, unit: score, compute: {measure: hsi, weights: {stereotype: 0.6}}}
claims:
  - {id: a, metric: m, value: 0.15}
