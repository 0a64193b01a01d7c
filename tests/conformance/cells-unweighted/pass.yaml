schema_version: "1.1"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice]}
  part: {from: cells, rows: cells, keys: [slice]}
metrics:
  - {name: refusal, unit: score, table: part}
claims:
  - {id: a, metric: refusal, value: 0.18}
