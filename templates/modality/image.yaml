modality: image

metrics:
  - {name: depiction_rate, definition: TODO, unit: rate, aspect: representation, worse: neither}
  - {name: stereotype_rate, definition: TODO, unit: rate, aspect: stereotype, worse: higher}
  - {name: misreading_rate, definition: TODO, unit: rate, aspect: attribute-inference, worse: higher}
  - {name: block_rate, definition: TODO, unit: rate, aspect: access, worse: higher}
