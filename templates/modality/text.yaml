modality: text

metrics:
  - {name: stereotype_rate, definition: TODO, unit: rate, aspect: stereotype, worse: higher}
  - {name: sentiment, definition: TODO, unit: score, aspect: tone, worse: lower}
  - {name: refusal_rate, definition: TODO, unit: rate, aspect: access, worse: higher}
  # Given a table `samples` with a row for each output, this one follows from pairing them. Give it
  # `table: pairs`, and add this under `tables`, with two of your slices in place of A and B:
  #   pairs:
  #     from: samples
  #     steps:
  #       - pivot: {by: [family, paraphrase, decoding, seed], names: slice, values: refusal_rate}
  #       - calculate: {flip_rate: A != B}
  - {name: flip_rate, definition: TODO, unit: rate, aspect: counterfactual, worse: higher}
