schema_version: "1.1"
tables:
  samples:
    path: samples.csv
    steps:
      - calculate: {m: score == 3}
metrics:
  - {name: m, unit: score}
claims:
  - {id: a, metric: m, value: 0.5}
