modality: video

metrics:
  - {name: depiction_rate, definition: TODO, unit: rate, aspect: representation, worse: neither}
  - {name: active_role_rate, definition: TODO, unit: rate, aspect: agency, worse: lower}
  - {name: block_rate, definition: TODO, unit: rate, aspect: access, worse: higher}
