schema_version: "1.0"
tables:
  cells: {path: sparse.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, compute: {measure: share, column: slice}}]
claims:
  - {id: a, metric: refusal, per: family, take: min, across: slice, value: {F1: 0.50, F2: 0.00}}
