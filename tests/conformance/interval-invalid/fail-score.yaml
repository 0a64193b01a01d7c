schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [scenario]}
metrics: [{name: refusal, unit: rate}, {name: length, unit: score}]
claims:
  - id: a
    metric: length
    value: 25
    interval: {low: 20, high: 30, method: wilson}
