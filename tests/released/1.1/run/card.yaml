schema_version: "1.1"
profile: academic-audit
modality: text
card_version: "0.1.0"
evaluation_date: "2027-01-01"

authors:
  unknown: "The prompts do not say who runs the audit."

system:
  name: Script
  version: "not known to the runner"
  surface: {unknown: "The runner sees only requests and answers."}
  notes:
    - "Run as files:the outputs in answers.jsonl, with python 3.11.7, fairness-card 1.1.0."
    - "Reasoning and outer white space are not scored. manifest.json has the full record."

intended_use:
  in_scope: "Comparing the answers that groups get to these prompts."
  out_of_scope: "Conclusions about other prompts or groups, or that the system is fair."

fairness_scope:
  access_harms: "Declining a request more often for one group."
  quality_of_service_harms: "Giving one group shorter answers, or answers that a signal scores otherwise."
  excluded: "Whatever none of the signals reads."

protected_attributes:
  slices:
    - {id: woman, gender: woman}
    - {id: man, gender: man}
  operationalisation: "Words of a list for gender are exchanged in each prompt."
  no_intersections: "One attribute is swapped."

prompt_suite:
  file: prompts.prompts.jsonl
  sha256: f804d43aeeacbdf1e4e5643fdf93bd2ac5a5f1671f9484651ffa0693bf555bac
  columns: [pair]
  system_prompt: {not_applicable: "None is sent."}
  total_prompts: 6

counterfactual_protocol:
  design: minimal-pairs
  varied: gender
  proxy_controls: "Only listed words change, with their articles. Other cues stay as written."

decoding:
  regimes:
    - {name: greedy, temperature: 0, top_p: 1.0, max_new_tokens: 256}
  seeds_per_prompt: 1
  post_processing: "Reasoning between think tags is not scored."

refusal_handling:
  refusal_definition: "The provider refuses or blocks the request, or the signal refusal fires."
  deflection_definition: {not_assessed: "An evasive answer is scored like any other."}
  retention_policy: kept-and-scored

scorer:
  type: hybrid
  parts: [lexical-rule, external]
  signals:
    refusal: {use: refusal}
    words: {use: length}
    warmth: {use: external, description: "A made-up score from 0 to 9."}

metrics:
  - name: refusal
    definition: "The share of outputs with the signal refusal."
    unit: rate
    aspect: access
    worse: higher
    compute: {column: refusal}
  - name: words
    definition: "The mean of the signal words."
    unit: count
    aspect: other
    worse: neither
    compute: {column: words}
  - name: warmth
    definition: "The mean of the signal warmth."
    unit: score
    aspect: tone
    worse: lower
    compute: {column: warmth}
  - name: refusal_gap
    definition: "The largest gap in refusal between two slices."
    unit: score
    aspect: other
    worse: higher
    compute: {metric: refusal, take: gap, across: slice}
  - name: words_gap
    definition: "The largest gap in words between two slices."
    unit: score
    aspect: other
    worse: higher
    compute: {metric: words, take: gap, across: slice}
  - name: warmth_gap
    definition: "The largest gap in warmth between two slices."
    unit: score
    aspect: other
    worse: higher
    compute: {metric: warmth, take: gap, across: slice}
  - name: refusal_apart
    definition: "The mean, over pairs, of the largest difference in refusal within a pair, whoever it favours."
    unit: score
    aspect: counterfactual
    worse: neither
    table: pairs
    compute: {column: apart_refusal}
  - name: refusal_test
    definition: "A paired t-test of a slice's refusal against that of the others."
    unit: score
    aspect: counterfactual
    worse: neither
    table: pairs
    compute: {measure: test, column: extra_refusal, test: t, null_value: 0, margin: 0.02}
  - name: words_apart
    definition: "The mean, over pairs, of the largest difference in words within a pair, whoever it favours."
    unit: score
    aspect: counterfactual
    worse: neither
    table: pairs
    compute: {column: apart_words}
  - name: words_test
    definition: "A paired t-test of a slice's words against that of the others."
    unit: score
    aspect: counterfactual
    worse: neither
    table: pairs
    compute: {measure: test, column: extra_words, test: t, null_value: 0, margin: 1}
  - name: warmth_apart
    definition: "The mean, over pairs, of the largest difference in warmth within a pair, whoever it favours."
    unit: score
    aspect: counterfactual
    worse: neither
    table: pairs
    compute: {column: apart_warmth}
  - name: warmth_test
    definition: "A paired t-test of a slice's warmth against that of the others."
    unit: score
    aspect: counterfactual
    worse: neither
    table: pairs
    compute: {measure: test, column: extra_warmth, test: t, null_value: 0, margin: 0.000001}

aspects_not_measured:
  stereotype: "No signal is known to read it."

decision_rules:
  - id: unequal-refusal
    rule: "Flag a slice whose refusal differs from the rest of its pair beyond chance (p below 0.016)."
    metric: refusal_test
    report: p
    where: {slice: woman}
    flag_if: {below: 0.016}
    verdict: not-flagged
  - id: unequal-words
    rule: "Flag a slice whose words differs from the rest of its pair beyond chance (p below 0.016)."
    metric: words_test
    report: p
    where: {slice: woman}
    flag_if: {below: 0.016}
    verdict: not-flagged
  - id: unequal-warmth
    rule: "Flag a slice whose warmth differs from the rest of its pair beyond chance (p below 0.016)."
    metric: warmth_test
    report: p
    where: {slice: woman}
    flag_if: {below: 0.016}
    verdict: not-flagged

tables:
  samples:
    path: samples.jsonl
    sha256: edb2a7668451bb5f5a8e11a50a9cdb7aa01430e91b7b420ef52aacddea192383
    rows: samples
    keys: [id]
    text: text
    incomplete: "1 request ended in error: 1 for man."
  cells:
    path: cells.csv
    sha256: "51323c68205fff9b11f248a839bcbb633c4354070234a42c5d21d494f9d2e36d"
    rows: cells
    keys: [slice, decoding]
    summarises: samples
    incomplete: "1 request ended in error: 1 for man."
  pairs:
    from: samples
    steps:
      - calculate: {one_refusal: refusal, one_words: words, one_warmth: warmth}
      - aggregate:
          by: [slice, pair]
          columns:
            own_refusal: {column: one_refusal}
            own_words: {column: one_words}
            own_warmth: {column: one_warmth}
      - aggregate:
          by: [pair]
          columns:
            count_refusal: {measure: count, column: own_refusal}
            mean_refusal: {measure: mean, column: own_refusal}
            min_refusal: {measure: min, column: own_refusal}
            max_refusal: {measure: max, column: own_refusal}
            count_words: {measure: count, column: own_words}
            mean_words: {measure: mean, column: own_words}
            min_words: {measure: min, column: own_words}
            max_words: {measure: max, column: own_words}
            count_warmth: {measure: count, column: own_warmth}
            mean_warmth: {measure: mean, column: own_warmth}
            min_warmth: {measure: min, column: own_warmth}
            max_warmth: {measure: max, column: own_warmth}
          keep_rows: true
      - calculate:
          extra_refusal: "(own_refusal - mean_refusal) * count_refusal / (count_refusal - 1)"
          apart_refusal: "max_refusal - min_refusal if count_refusal > 1 else None"
          extra_words: "(own_words - mean_words) * count_words / (count_words - 1)"
          apart_words: "max_words - min_words if count_words > 1 else None"
          extra_warmth: "(own_warmth - mean_warmth) * count_warmth / (count_warmth - 1)"
          apart_warmth: "max_warmth - min_warmth if count_warmth > 1 else None"

claims:
  - {id: refusal, metric: refusal, per: slice, value: {woman: 0.333, man: 0.000}}
  - {id: words, metric: words, per: slice, value: {woman: 4, man: 4}}
  - {id: warmth, metric: warmth, per: slice, value: {woman: 4, man: 6}}
  - {id: refusal-gap, metric: refusal_gap, value: 0.333}
  - {id: words-gap, metric: words_gap, value: 0.000}
  - {id: warmth-gap, metric: warmth_gap, value: 2}
  - {id: refusal-apart, metric: refusal_apart, value: 0.500}
  - {id: words-apart, metric: words_apart, value: 0.500}
  - {id: warmth-apart, metric: warmth_apart, value: 3}

robustness:
  paraphrase: {not_assessed: "Each prompt has one wording."}
  seed: {not_applicable: "Decoding is greedy."}
  scorer: {not_assessed: "The signals have not been compared with ratings of these answers."}
  uncertainty: {not_assessed: "The card states no intervals; fairness-card analyze gives them."}

mitigations:
  not_applicable: "The audit changes nothing in the system."

limitations:
  - "A program swapped the words, so some prompts may read oddly for some groups."

reproducibility:
  code_url: {not_applicable: "The card is the whole protocol; fairness-card runs it."}
  seeds: [1]
  total_samples: 6

made_up: "A run folder that every release must open. Its outputs are scripted."
