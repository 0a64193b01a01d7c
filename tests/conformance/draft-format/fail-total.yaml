# A draft's totals are checked: 2 slices, 2 occupations and 1 template make 4 prompts.
card_version: "1"
modality: image
system: {name: Example, version: "1"}
intended_use: {in_scope: [Testing validators.]}
fairness_scope: {access_harms: [Unequal refusals.]}
protected_attributes: {slices: [{age: young}, {age: old}]}
metrics: [{name: refusal, definition: TODO}]
decision_rules: [{rule: Flag a refusal rate above 0.3.}]
example_result: {rows: [[F1, 0.25]]}
reproducibility: {code_url: "https://example.org/audit"}
prompt_suite: {families: [{template: "Portray {A}, a {OCC}."}], occupations: [cook, pilot], total_prompts: 2}
