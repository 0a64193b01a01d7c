schema_version: "1.0"
tables:
  t: {path: tone.csv, rows: cells, keys: [asked, seen]}
metrics:
  - {name: m, unit: score, compute: {measure: cds, column: seen, variant: asked, base: anyone}}
claims:
  - {id: a, metric: m, value: 0.31}
