schema_version: "1.0"
tables:
  t: {path: cells.csv, rows: cells, keys: [slice], columns: {refusal: {decimals: 2}}}
metrics:
  - {name: refusal, unit: rate}
claims:
  - {id: gap, metric: refusal, take: gap, across: slice, value: 0.25}
