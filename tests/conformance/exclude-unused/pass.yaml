schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, compute: {measure: share, column: slice, of: old, exclude: unclear}}]
claims:
  - {id: a, metric: refusal, value: 0.50}
