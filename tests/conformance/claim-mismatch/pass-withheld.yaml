schema_version: "1.0"
tables:
  cells: {withheld: The prompts are private.}
metrics: [{name: refusal, unit: rate, worse: higher}]
claims:
  - {id: a, metric: refusal, where: {slice: young}, value: 0.90}
