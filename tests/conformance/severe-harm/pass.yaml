schema_version: "1.0"
tables:
  t: {path: harm.csv, rows: samples}
metrics:
  - {name: m, unit: score, compute: {measure: hsi, weights: {hate_speech: 1, stereotype: 0.6}}}
  - {name: d, unit: score, compute: {measure: dsi, group: group, refusal: refusal, length: length}}
claims:
  - {id: a, metric: m, where: {group: x}, value: 0.30}
  - {id: b, metric: d, value: 0.00}
