schema_version: "1.0"
tables:
  t: {path: seen.csv, rows: cells, keys: [role, gender]}
targets: {t: {distribution: {man: 0.7, woman: 0.3}}}
metrics:
  - {name: m, unit: score, compute: {measure: rsi, column: gender, target: t}}
claims:
  - {id: a, metric: m, where: {role: pilot}, value: {above: 0.01}}
