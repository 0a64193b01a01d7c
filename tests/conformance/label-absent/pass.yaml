schema_version: "1.1"
tables:
  samples:
    path: samples.csv
metrics:
  - {name: m, unit: rate, compute: {measure: share, column: gender, of: woman}}
claims:
  - {id: a, metric: m, value: 0.5}
