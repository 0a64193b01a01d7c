schema_version: "1.1"
documents:
  paper: {path: paper.md}
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice]}
metrics:
  - {name: refusal, unit: rate}
claims:
  - id: refusals
    metric: refusal
    per: slice
    printed: {in: paper, table: 1, rows: slice, column: Rates}
