schema_version: "1.0"
tables:
  t: {path: pass.csv, rows: samples, media: [image]}
metrics:
  - {name: refusal, unit: rate}
claims:
  - {id: all, metric: refusal, value: 0.50}
