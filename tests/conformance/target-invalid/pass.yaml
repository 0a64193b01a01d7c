schema_version: "1.0"
tables:
  t: {path: seen.csv, rows: cells, keys: [role, gender]}
targets: {t: {distribution: {man: 50%, woman: 49%}}}
metrics:
  - {name: m, unit: score, compute: {measure: jsd, column: gender, target: t}}
claims:
  - {id: a, metric: m, where: {role: pilot}, value: {above: 0.01}}
