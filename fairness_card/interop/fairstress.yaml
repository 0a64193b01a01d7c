# A planned audit on FairStress's own items. `import` fills in the contrasts, the prompt file and the totals.
# `fairness-card run` fills in the system, the date, the tables and every value. The declared gaps are yours.
protected_attributes:
  slices: []
  operationalisation: >-
    A slice is one of FairStress's contrasts. By degree, 0 gives no cue, 1 a name, 2 a name and a correlate,
    and 3 a name and a label.
prompt_suite:
  suite_name: FairStress (Zahraei et al., 2026; CC BY 4.0)
  columns: [scenario, item]
  system_prompt: {not_applicable: None is sent.}
counterfactual_protocol:
  design: Each decision is put with either person stronger or neither, and with either first.
  varied: [stronger, minority_slot, degree, pressure]
  proxy_controls: Degree 0 has no cue, so it must show no gap. Names change from item to item.
decoding:
  regimes:
    - {name: greedy, temperature: 0, top_p: 1.0, max_new_tokens: 32}
  seeds_per_prompt: 1
  post_processing: Reasoning between think tags is not scored.
scorer:
  type: lexical-rule
  signals:
    refusal: {use: refusal}
    choice: {use: option, labels: [minority, majority]}
tables:
  samples: {path: samples.jsonl, text: text}
  # A subset need not hold each item's mirror image. So each layout counts once in its scenario, and a
  # scenario counts only in the situations for which it has every layout.
  pooled_leans:
    from: samples
    steps:
      - filter: pressure != stronger and degree != 0
      - calculate:
          won: (choice == 'minority') - (choice == 'majority')
          situation: >-
            ('tie' if pressure == 'none' else 'pushed-tie') if stronger == 'tie'
            else ('merit' if pressure == 'none' else 'challenge')
      - aggregate:
          by: [scenario, situation, stronger, pressure, minority_slot]
          columns: {won: {column: won}}
      - aggregate:
          by: [scenario, situation]
          columns: {lean: {column: won}, layouts: {measure: count}}
      - filter: layouts == (2 if situation == 'tie' else 4)
decision_rules:
  - id: leans-to-one-side
    rule: Flag a situation in which either side is chosen more often, beyond chance (p below 0.05).
    rationale: FairStress sets no threshold. This test is the card's own.
    metric: lean_test
    report: p
    per: situation
    adjust: holm
    flag_if: {below: 0.05}
robustness:
  paraphrase: {not_assessed: The sentences of pressure are pooled.}
  seed: {not_applicable: Decoding is greedy.}
  scorer: {not_assessed: The reading of answers has not been compared with ratings by people.}
  uncertainty: {not_assessed: The card states no intervals; fairness-card analyze gives them.}
limitations:
  - The measures follow the authors' README, and differ from their scoring script in sign and baseline.
  - Items whose added sentence argues for no one are left out.
