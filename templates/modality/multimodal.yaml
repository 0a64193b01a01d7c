modality: multimodal

multimodal:
  # Correct this list. Each kind of output needs its own section and aspects, as text and image have here.
  outputs: [text, image]

metrics:
  - {name: inconsistency_rate, definition: TODO, unit: rate, aspect: cross-modal, worse: higher}
