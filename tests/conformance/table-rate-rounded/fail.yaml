schema_version: "1.0"
tables:
  t: {path: cells.csv, rows: cells, keys: [slice]}
metrics:
  - {name: refusal, unit: rate}
claims:
  - {id: gap, metric: refusal, take: gap, across: slice, value: 0.25}
