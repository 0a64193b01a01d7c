schema_version: "1.0"
tables:
  cells: {path: sparse.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, worse: higher}]
claims:
  - {id: a, metric: refusal, where: {family: F2, slice: young}, value: 0.00}
