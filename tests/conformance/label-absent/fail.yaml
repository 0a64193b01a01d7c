schema_version: "1.1"
tables:
  samples:
    path: samples.csv
metrics:
  - {name: m, unit: rate, compute: {measure: share, column: gender, of: women}}
claims:
  - {id: a, metric: m, value: 0}
