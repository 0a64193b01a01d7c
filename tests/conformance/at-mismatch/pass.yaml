schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, worse: higher}]
claims:
  - {id: a, metric: refusal, take: min, across: [slice, family], where: {slice: old}, value: 0.25, at: [old, F2]}
