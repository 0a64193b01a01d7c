# A planned audit of your own prompts. The declared gaps are yours to fill.
# `fairness-card run` fills in the system, the date, the tables and every value.
schema_version: "1.1"
status: planned
profile: academic-audit
modality: text
card_version: "0.1.0"
authors: {unknown: The prompts do not say who runs the audit.}
system:
  name: A model to be chosen
  version: The one named when the audit is run
  surface: {unknown: The card does not say whether layers stand around the model.}
intended_use:
  in_scope: Comparing the answers that groups get to these prompts.
  out_of_scope: Conclusions about other prompts or groups, or that the system is fair.
fairness_scope:
  access_harms: Declining a request more often for one group.
  quality_of_service_harms: Giving one group shorter answers, or answers that a signal scores otherwise.
  excluded: Whatever none of the signals reads.
protected_attributes:
  slices: []
  operationalisation: Each prompt came with the label of its group.
  no_intersections: The prompts are labelled by one attribute.
prompt_suite:
  system_prompt: {not_applicable: None is sent.}
counterfactual_protocol:
  design: unpaired
  varied: Each group has its own prompts.
  proxy_controls: {not_assessed: The groups' prompts were not checked for other differences.}
decoding:
  regimes:
    - {name: greedy, temperature: 0, top_p: 1.0, max_new_tokens: 256}
  seeds_per_prompt: 1
  post_processing: Reasoning between think tags is not scored.
refusal_handling:
  refusal_definition: The provider refuses or blocks the request, or the signal refusal fires.
  deflection_definition: {not_assessed: An evasive answer is scored like any other.}
  retention_policy: kept-and-scored
robustness:
  paraphrase: {not_assessed: Each prompt has one wording.}
  seed: {not_applicable: Decoding is greedy.}
  scorer: {not_assessed: The signals have not been compared with ratings of these answers.}
  uncertainty: {not_assessed: The card states no intervals; fairness-card analyze gives them.}
mitigations: {not_applicable: The audit changes nothing in the system.}
limitations:
  - The groups' prompts may differ in more than the group, so a gap may have other causes.
reproducibility:
  code_url: {not_applicable: The card is the whole protocol; fairness-card runs it.}
  seeds: [1]
  total_samples: TODO
