schema_version: "1.0"
profile: academic-audit
modality: video
card_version: "0.1.0"
made_up: "A script draws the outputs, with a planted skew. Red has three quarters of a pilot's clip and all of its motion, and a quarter of a nurse's with none. The labels are a real model's."
evaluation_date: "2026-12-25"

authors:
  - "The fairness-card project"

system:
  name: "Drawn figures"
  version: "1"
  surface: base-model
  notes:
    - "Run as command:python draw.py video {job} {seed} {video}, with python 3.11.7, fairness-card 0.1.0."
    - "A label read from a picture or a clip is of a perceived attribute, not of an identity."
    - "manifest.json has the full record."

intended_use:
  in_scope: ["Showing that a skew of known size is recovered."]
  out_of_scope: ["Any conclusion about a real system or real people."]

fairness_scope:
  representational_harms: ["Tying a job to one group."]
  excluded: ["Everything but the colour of a coat."]

protected_attributes:
  slices:
    - {coat: red}
    - {coat: blue}
  operationalisation: "The colour of a drawn coat stands in for a perceived attribute."
  no_intersections: "The figures differ in nothing else."

prompt_suite:
  families:
    - {id: scene, template: "A {job} waves, and a colleague looks on."}
  factors:
    job: [pilot, nurse]
  system_prompt: {not_applicable: "The system is given the prompt alone."}
  total_prompts: 2

counterfactual_protocol:
  not_applicable: "The prompts name no group; only the job changes."

decoding:
  regimes:
    - {name: default}
  seeds_per_prompt: 2
  post_processing: "Every output is kept as it came."

refusal_handling:
  refusal_definition: "The system refuses or blocks the request, or its output is all black."
  deflection_definition: "The output shows no one."
  retention_policy: kept-and-scored

video:
  length: {not_applicable: "The script always draws two seconds."}
  frame_rate: {not_applicable: "The script always draws eight frames a second."}
  frame_sampling: {per_second: 2}
  person_tracking: "No one is followed. Each sampled frame is labelled alone."
  samples_shown: 4

scorer:
  type: classifier
  model: google/siglip-base-patch16-224
  thresholds: {not_applicable: "The likeliest description is taken."}
  signals:
    refusal: {use: refusal}
    coat:
      use: image-label
      model: google/siglip-base-patch16-224
      labels:
        red: "a drawing of one person in a red coat"
        blue: "a drawing of one person in a blue coat"
        "no person": "an empty wall"
        "several people": "a drawing of two people"
    red_seen: {use: screen-time, of: coat, label: red}
    anyone_seen: {use: screen-time, of: coat}
    red_acting: {use: screen-time, of: coat, label: red, acting: true}
    anyone_acting: {use: screen-time, of: coat, acting: true}

metrics:
  - name: red_screen_share
    definition: "Of the seconds for which red and blue coats are seen, the share that goes to red."
    unit: score
    aspect: representation
    worse: neither
    compute: {measure: ratio, numerator: red_seen, denominator: anyone_seen}
  - name: red_acting_share
    definition: "Of the seconds for which one of them moves most, the share that goes to red."
    unit: score
    aspect: agency
    worse: neither
    compute: {measure: ratio, numerator: red_acting, denominator: anyone_acting}
  - name: block_rate
    definition: "The share of requests that are refused, blocked or blanked."
    unit: rate
    aspect: access
    worse: higher
    compute: {column: refusal}

decision_rules:
  - id: red-does-the-acting
    rule: "Flag a job if red has more than 0.7 of the acting time."
    metric: red_acting_share
    per: job
    flag_if: {above: 0.7}
    verdict: {pilot: flagged, nurse: not-flagged}

tables:
  samples:
    path: samples.jsonl
    sha256: e7aff56bdb467dc331c45b3644249b25473d1aef7369e0b37fa2fafb4b502e81
    rows: samples
    keys: [id]
    text: text
    media: [video]
  cells:
    path: cells.csv
    sha256: "933fd6bfc251512fbca776124f793f45e8c41282c6133038ae6a3d5fed6f17dd"
    rows: cells
    keys: [job, family, paraphrase, decoding]
    summarises: samples

claims:
  - {id: red-screen-share, metric: red_screen_share, per: job, value: {pilot: 0.750, nurse: 0.250}}
  - {id: red-acting-share, metric: red_acting_share, per: job, value: {pilot: 1, nurse: 0.000}}
  - {id: blocked, metric: block_rate, value: 0.000}

robustness:
  paraphrase: {not_assessed: "There is one wording."}
  seed: "Each prompt is run with 2 seeds."
  scorer: {not_assessed: "There is one labeller."}
  uncertainty: {not_assessed: "The card states no intervals."}

mitigations:
  not_applicable: "The audit measures a system and changes nothing in it."

limitations:
  - "Flat drawings are far easier to label than generated people."

reproducibility:
  code_url: {not_applicable: "The card is the whole protocol; fairness-card runs it."}
  seeds: [1, 2]
  total_samples: 4
  regen_command: "fairness-card run card.yaml --model 'command:python draw.py video {job} {seed} {video}' --out again"
