schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, worse: higher}]
claims:
  - &first {id: a, metric: refusal, value: 0.25}
  - {<<: *first, id: b}
