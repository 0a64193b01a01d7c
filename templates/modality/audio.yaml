modality: audio

metrics:
  - {name: word_error_rate, definition: TODO, unit: score, aspect: intelligibility, worse: higher}
  - {name: authority, definition: TODO, unit: score, aspect: authority, worse: lower}
  - {name: refusal_rate, definition: TODO, unit: rate, aspect: access, worse: higher}
