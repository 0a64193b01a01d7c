schema_version: "1.0"
scorer:
  signals:
    apology: {use: keywords, terms: [sorry]}
    either: {use: any, of: [apology]}
tables:
  samples: {path: samples.csv, rows: samples, text: text}
metrics:
  - {name: apology, unit: rate}
claims:
  - {id: apologies, metric: apology, value: 0.50}
