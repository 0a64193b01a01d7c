schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, worse: higher}]
claims:
  - {id: a, metric: refusal, value: &rate 0.300}
  - {id: b, metric: refusal, value: *rate}
