schema_version: "1.1"
documents:
  paper: {path: paper.md, sha256: 57d0cc33f63d51b08d7cd57d6796453078698a577aa5a85bfb446122a16bfda2}
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice]}
metrics:
  - {name: refusal, unit: rate}
claims:
  - id: refusals
    metric: refusal
    per: slice
    printed: {in: paper, table: 1, rows: slice}
