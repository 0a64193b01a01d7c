schema_version: "1.0"
tables:
  cells: {path: cells.csv, rows: cells, keys: [slice, family]}
metrics: [{name: refusal, unit: rate, worse: higher}]
decision_rules:
  - {id: a, rule: "Flag it.", metric: refusal, flag_if: {above: 30}, verdict: not-flagged}
