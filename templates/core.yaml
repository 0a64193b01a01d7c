schema_version: "1.1"
card_version: "0.1.0"
evaluation_date: TODO

authors:
  - name: TODO

system:
  name: TODO
  version: TODO
  # With served-system, validate will also ask for known_layers and a served_system_addendum.
  surface: TODO

intended_use:
  in_scope: TODO
  out_of_scope: TODO

# The other kinds are access_harms, allocative_harms, quality_of_service_harms and other_harms.
fairness_scope:
  representational_harms: TODO
  excluded: TODO

protected_attributes:
  slices: TODO
  operationalisation: TODO

prompt_suite:
  families:
    - id: F1
      # In place of {TODO}, write each wording, with an attribute in braces where the group goes.
      paraphrases: ["{TODO}"]
  total_prompts: TODO

counterfactual_protocol:
  design: TODO
  varied: TODO
  proxy_controls: TODO

decoding:
  regimes:
    - name: default
  seeds_per_prompt: TODO
  post_processing: TODO

refusal_handling:
  refusal_definition: TODO
  deflection_definition: TODO
  retention_policy: TODO

scorer:
  # Once this is chosen, validate says what else that kind of scorer must disclose.
  type: TODO

decision_rules:
  - id: main-rule
    rule: TODO
    metric: TODO
    take: gap
    across: slice
    per: family
    flag_if: {above: TODO}
    verdict: TODO

# `fairness-card init --data TABLE` proposes this section, the slices and the metrics.
tables:
  cells:
    path: TODO
    rows: cells
    # Where the headers have other names, add `columns: {slice: HEADER, family: HEADER}`.
    keys: [slice, family]

claims:
  - id: main-gap
    metric: TODO
    take: gap
    across: slice
    per: family
    value: TODO

robustness:
  paraphrase: TODO
  seed: TODO
  scorer: TODO
  uncertainty: TODO

mitigations: TODO
limitations: TODO

reproducibility:
  code_url: TODO
  seeds: TODO
  total_samples: TODO
