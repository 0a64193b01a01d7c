schema_version: "1.0"
tables:
  t: {path: seen.csv, rows: cells, keys: [role, gender]}
targets: {t: {distribution: {man: 0.5, woman: 0.5}}}
metrics:
  - {name: m, unit: score, compute: {measure: jsd, column: gender, target: t}}
claims:
  - {id: a, metric: m, value: 0.00}
