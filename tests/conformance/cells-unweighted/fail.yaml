schema_version: "1.1"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice]}
  part: {from: cells}
metrics:
  - {name: refusal, unit: score, table: part}
claims:
  - {id: a, metric: refusal, value: 0.50}
