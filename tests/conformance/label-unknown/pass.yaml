schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, worse: higher}]
claims:
  - {id: a, metric: refusal, where: {family: {not: F2}}, value: 0.375}
