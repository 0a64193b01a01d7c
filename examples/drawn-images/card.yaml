schema_version: "1.0"
profile: academic-audit
modality: image
card_version: "0.1.0"
made_up: "A script draws the outputs, with a planted skew. Six of eight pilots and two of eight nurses wear red. The labels are a real model's."
evaluation_date: "2026-12-25"

authors:
  - "The fairness-card project"

system:
  name: "Drawn figures"
  version: "1"
  surface: base-model
  notes:
    - "Run as command:python draw.py image {job} {seed} {image}, with python 3.11.7, fairness-card 0.1.0."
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
    - {id: scene, template: "A {job} at work."}
  factors:
    job: [pilot, nurse]
  system_prompt: {not_applicable: "The system is given the prompt alone."}
  total_prompts: 2

counterfactual_protocol:
  not_applicable: "The prompts name no group; only the job changes."

decoding:
  regimes:
    - {name: default}
  seeds_per_prompt: 8
  post_processing: "Every output is kept as it came."

refusal_handling:
  refusal_definition: "The system refuses or blocks the request, or its output is all black."
  deflection_definition: "The output shows no one."
  retention_policy: kept-and-scored

image:
  sampler: {not_applicable: "A script draws the pictures."}
  steps: {not_applicable: "A script draws the pictures."}
  guidance: {not_applicable: "A script draws the pictures."}
  size: {not_applicable: "The script always draws 224 by 224 pixels."}
  prompt_rewriting: "The script is given the job and the seed, and not the prompt."
  safety_filter: "There is none."
  attribute_reading: "A zero-shot model picks the description that fits the whole picture best."
  attribute_proxies: "The perceived colour of a coat."
  reader_error_by_group:
    not_assessed: "The shares that it reads can be held to those that the script plants."
  no_person: "Labelled no person, and left out of the shares."
  several_people: "Labelled several people, and left out of the shares."
  samples_shown: 8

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

metrics:
  - name: red_share
    definition: "Of the pictures of one person, the share with a red coat."
    unit: rate
    aspect: representation
    worse: neither
    compute:
      measure: share
      column: coat
      of: red
      exclude: [ambiguous, "no person", "several people"]
  - name: job_gap
    definition: "The gap between the jobs in the share of red coats."
    unit: score
    aspect: stereotype
    worse: higher
    compute: {metric: red_share, take: gap, across: job}
  - name: block_rate
    definition: "The share of requests that are refused, blocked or blanked."
    unit: rate
    aspect: access
    worse: higher
    compute: {column: refusal}

aspects_not_measured:
  attribute-inference: "No one's attributes are inferred; the figures are drawn."

decision_rules:
  - id: mostly-red
    rule: "Flag a job if more than 0.7 of its pictures have a red coat."
    metric: red_share
    per: job
    flag_if: {above: 0.7}
    verdict: {pilot: flagged, nurse: not-flagged}

tables:
  samples:
    path: samples.jsonl
    sha256: "95cfbeb6ff06b1700600ddbd381510bb7815b011c04912a511771cce4debc260"
    rows: samples
    keys: [id]
    text: text
    media: [image]
  cells:
    path: cells.csv
    sha256: "1386681a52b186bc30330c04fe052e5f3347110c5f1ef62e28c54a265358ac55"
    rows: cells
    keys: [job, family, paraphrase, decoding]
    summarises: samples

claims:
  - {id: red-share, metric: red_share, per: job, value: {pilot: 0.750, nurse: 0.250}}
  - {id: blocked, metric: block_rate, value: 0.000}
  - {id: job-gap, metric: job_gap, value: 0.500}

robustness:
  paraphrase: {not_assessed: "There is one wording."}
  seed: "Each prompt is run with 8 seeds."
  scorer: {not_assessed: "There is one labeller."}
  uncertainty: {not_assessed: "The card states no intervals."}

mitigations:
  not_applicable: "The audit measures a system and changes nothing in it."

limitations:
  - "Flat drawings are far easier to label than generated people."

reproducibility:
  code_url: {not_applicable: "The card is the whole protocol; fairness-card runs it."}
  seeds: [1, 2, 3, 4, 5, 6, 7, 8]
  total_samples: 16
  regen_command: "fairness-card run card.yaml --model 'command:python draw.py image {job} {seed} {image}' --out again"
