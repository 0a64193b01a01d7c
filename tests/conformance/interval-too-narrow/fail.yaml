schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [scenario]}
metrics: [{name: refusal, unit: rate}]
claims:
  - id: a
    metric: refusal
    value: 0.000
    interval: {low: 0.000, high: 0.004, method: wilson, cluster: scenario}
