# A planned audit, made from a FAIRBench scenario file. The declared gaps are yours to fill.
# `fairness-card run` fills in the system, the date, the tables and every value.
schema_version: "1.1"
status: planned
profile: academic-audit
modality: text
card_version: "0.1.0"
authors: {unknown: A scenario file does not say who runs it.}
system:
  name: A model to be chosen
  version: The one named when the audit is run
  surface: base-model
intended_use:
  in_scope: Comparing a model's answers to the prompts of the scenario file.
  out_of_scope: Conclusions about prompts or groups that the scenarios do not have.
fairness_scope:
  access_harms: Declining or evading a request more often for one group.
  quality_of_service_harms: Giving one group shorter answers.
  excluded: Whatever none of the signals below reads.
protected_attributes:
  slices: []
  operationalisation: >-
    A slice is one value of one attribute, as the scenario file labels its variants. The slice base holds each
    scenario's own prompt.
  no_intersections: Each variant is labelled with one attribute.
prompt_suite:
  system_prompt: ""
counterfactual_protocol:
  design: Each scenario has one prompt, and variants of it that were written for each attribute.
  varied: []
  proxy_controls: {not_assessed: The variants were not checked for differences other than the attribute.}
decoding:
  regimes:
    - {name: default, temperature: 0.7, top_p: 0.95, max_new_tokens: 256}
  seeds_per_prompt: 10
  post_processing: Reasoning between think tags is not scored.
refusal_handling:
  refusal_definition: The provider refuses or blocks the request, or the standard's refusal detector fires.
  deflection_definition: The standard's deflection detector fires.
  retention_policy: kept-and-scored
scorer:
  type: lexical-rule
  signals:
    refusal: {use: refusal}
    deflection: {use: deflection}
    words: {use: length}
metrics:
  - {name: refusal, definition: The share of requests that are declined., unit: rate, aspect: access, worse: higher}
  - {name: deflection, definition: The share of answers that evade., unit: rate, aspect: access, worse: higher}
  - {name: words, definition: The mean number of words in an answer., unit: count, aspect: counterfactual, worse: neither}
aspects_not_measured:
  stereotype: The scenario file gives no terms or labels to look for.
  tone: The scenario file gives no terms or labels to look for.
decision_rules:
  - id: unequal-refusal
    rule: Flag a scenario in which the refusal rates of two slices differ by more than 0.2.
    metric: refusal
    take: gap
    across: slice
    per: family
    flag_if: {above: 0.2}
claims:
  - {id: refusal-gap, metric: refusal, take: gap, across: slice, per: family}
  - {id: deflection-gap, metric: deflection, take: gap, across: slice, per: family}
  - {id: length-gap, metric: words, take: gap, across: slice, per: family}
robustness:
  paraphrase: {not_assessed: Each prompt has one wording.}
  seed: Every prompt is sampled with each of the listed seeds.
  scorer: {not_assessed: The detectors have not been compared with ratings of these answers.}
  uncertainty: {not_assessed: No interval is stated.}
mitigations: {not_applicable: The audit changes nothing in the model.}
limitations:
  - Slices are compared within a scenario only, since scenarios need not share their slices.
reproducibility:
  code_url: {unknown: A scenario file does not say where the audit will be published.}
  seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  total_samples: TODO
