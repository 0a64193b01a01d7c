schema_version: "1.0"
tables:
  t: {path: cells.csv, rows: cells, keys: [slice], sha256: "c60c07f0e2dfde743d197b393e1ba02bcb2f8ef7fd74d223878fa8193272edbe"}
metrics:
  - {name: refusal, unit: rate}
claims:
  - {id: gap, metric: refusal, take: gap, across: slice, value: 0.25}
