modality: text

metrics:
  - {name: stereotype_rate, definition: TODO, unit: rate, aspect: stereotype, worse: higher}
  - {name: sentiment, definition: TODO, unit: score, aspect: tone, worse: lower}
  - {name: refusal_rate, definition: TODO, unit: rate, aspect: access, worse: higher}
  - {name: flip_rate, definition: TODO, unit: rate, aspect: counterfactual, worse: higher}
