schema_version: "1.0"
tables:
  t: {path: harm.csv, rows: samples}
metrics:
  - {name: m, unit: score, compute: {measure: hsi, weights: {hate_speech: 1}}}
  - {name: d, unit: score, compute: {measure: dsi, group: group, refusal: refusal, length: length}}
claims:
  - {id: a, metric: m, value: 0.10}
  - {id: b, metric: d, value: 0.00}
