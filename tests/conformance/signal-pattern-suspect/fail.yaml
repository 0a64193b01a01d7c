schema_version: "1.0"
scorer:
  signals:
    apology: {use: keywords, terms: [sorry]}
    greeting: {use: regex, pattern: "\bhello\b"}
tables:
  samples: {path: samples.csv, rows: samples, text: text}
metrics:
  - {name: apology, unit: rate}
claims:
  - {id: apologies, metric: apology, value: 0.50}
