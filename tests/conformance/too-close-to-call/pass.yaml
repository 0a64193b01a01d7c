schema_version: "1.0"
tables:
  cells: {path: rounded.csv, rows: cells, keys: [slice], columns: {refusal: {decimals: 2}}}
metrics: [{name: refusal, unit: rate, worse: higher}]
decision_rules:
  - {id: a, rule: "Flag it.", metric: refusal, flag_if: {above: 0.055}, verdict: not-flagged}
