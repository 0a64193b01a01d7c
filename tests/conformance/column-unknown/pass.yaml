schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [group, family], columns: {group: slice}}
metrics: [{name: refusal, unit: rate, worse: higher}]
claims:
  - {id: a, metric: refusal, take: max, across: group, value: 0.375}
