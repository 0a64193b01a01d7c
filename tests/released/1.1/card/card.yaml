schema_version: "1.1"
card_version: "1"
profile: academic-audit
modality: text
made_up: A card that every release must open. Its system and its table are invented.
evaluation_date: 2026-12-25
authors: [{name: Test team}]
x-note: An extension.
system: {name: Example, version: "1", surface: base-model}
intended_use: {in_scope: Testing later releases., out_of_scope: All else.}
fairness_scope: {access_harms: Unequal refusals., excluded: All other harms.}
protected_attributes:
  slices: [{age: young}, {age: old}]
  operationalisation: The prompt states the age.
  no_intersections: One attribute keeps the card small.
prompt_suite:
  families:
    - {id: advice, paraphrases: ["Advise {person}.", "Give a tip to {person}."]}
    - {id: story, paraphrases: ["Tell of {person}.", "Write about {person}."]}
  variables: {person: "someone {age}"}
  system_prompt: {withheld: It is private., surrogate: It asks for short answers.}
  total_prompts: 8
counterfactual_protocol: {design: minimal-pairs, varied: age, proxy_controls: No names are used.}
decoding:
  regimes: [{name: default, temperature: 0.7, top_p: 0.9}]
  seeds_per_prompt: 1
  post_processing: Nothing is changed.
refusal_handling:
  refusal_definition: The request is declined.
  deflection_definition: {not_assessed: Evasion was not looked for.}
  retention_policy: kept-and-scored
scorer:
  type: lexical-rule
  signals: {refusal: {use: refusal}, words: {use: length}}
metrics:
  - {name: refusal, definition: The share refused., unit: rate, aspect: access, worse: higher}
  - name: length
    definition: Words in an answer.
    unit: count
    aspect: tone
    worse: neither
    compute: {column: words}
  - {name: answered, definition: The share answered., unit: rate, aspect: access, worse: lower, compute: {formula: 1 - refusal}}
  - {name: spread, definition: The spread of lengths., unit: score, aspect: tone, worse: neither, compute: {measure: sd, column: words}}
  - {name: flipped, definition: Pairs with one refusal., unit: rate, aspect: counterfactual, worse: higher, table: pairs}
  - name: shorter
    definition: A paired t-test of the lengths.
    unit: score
    aspect: tone
    worse: neither
    table: pairs
    compute: {measure: test, test: t, column: old.words, against: young.words}
aspects_not_measured: {stereotype: Left out.}
decision_rules:
  - id: unequal
    rule: Flag a difference in length with p below 0.1.
    metric: shorter
    report: p
    flag_if: {below: 0.1}
    verdict: flagged
tables:
  answers:
    path: answers.csv
    columns:
      slice: {from: cohort, labels: {Y: young, O: old}}
    steps:
      - filter: model == 'ours'
      - calculate: {refusal: verdict == 'refused'}
    sha256: bf1c8c0560744526e7ca608cfe16b43c296c07c3c48ac1aa075dd60432d739b4
  pairs:
    from: answers
    steps:
      - pivot: {by: [family, paraphrase], names: slice, values: [refusal, words]}
      - calculate: {flipped: old.refusal != young.refusal}
claims:
  - {id: refused, metric: refusal, per: slice, scale: percent, value: {young: 25.0, old: 75.0}}
  - {id: answered, metric: answered, value: .5}
  - {id: flips, metric: flipped, value: 50%}
  - {id: spread, metric: spread, where: {age: old}, value: 10}
  - {id: t, metric: shorter, report: statistic, value: −2.45}
robustness: {paraphrase: Two wordings., seed: One seed., scorer: One scorer., uncertainty: One interval.}
mitigations: {not_applicable: Nothing was changed.}
limitations: [The audit is tiny.]
reproducibility: {code_url: {unknown: It was not kept.}, seeds: [1], total_samples: 8}
