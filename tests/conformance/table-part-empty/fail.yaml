schema_version: "1.1"
tables:
  samples:
    path: "fail/{model}.json"
metrics:
  - {name: refusal, unit: rate}
claims:
  - {id: a, metric: refusal, value: 1}
