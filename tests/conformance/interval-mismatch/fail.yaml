schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [scenario]}
metrics: [{name: refusal, unit: rate}, {name: length, unit: score}]
claims:
  - id: a
    metric: refusal
    value: 0.13
    interval: {low: 0.100, high: 0.184, method: wilson, cluster: none}
