- id: fairness-card
  name: validate Fairness Cards
  description: Check each card's disclosures, and derive its numbers from its tables.
  entry: fairness-card validate
  language: python
  files: (^|/|\.|fairness[-_])card\.(ya?ml|json)$
  require_serial: true
