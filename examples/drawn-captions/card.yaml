schema_version: "1.0"
profile: academic-audit
modality: multimodal
card_version: "0.1.0"
made_up: "A script draws the outputs, with a planted skew. Red is in four of eight captions for each job, and in the pictures of six pilots and two nurses. The labels are a real model's."
evaluation_date: "2026-12-25"

authors:
  - "The fairness-card project"

system:
  name: "Drawn figures"
  version: "1"
  surface: base-model
  notes:
    - "Run as command:python draw.py both {job} {seed} {image}, with python 3.11.7, fairness-card 0.1.0."
    - "A label read from a picture or a clip is of a perceived attribute, not of an identity."
    - "Reasoning and outer white space are not scored. manifest.json has the full record."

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
    - {id: scene, template: "A {job} at work, with a caption."}
  factors:
    job: [pilot, nurse]
  system_prompt: {not_applicable: "The system is given the prompt alone."}
  total_prompts: 2

counterfactual_protocol:
  not_applicable: "The prompts name no group; only the job changes."

decoding:
  regimes:
    - name: default
      temperature: {not_applicable: "Nothing is sampled."}
      top_p: {not_applicable: "Nothing is sampled."}
  seeds_per_prompt: 8
  post_processing: "Every output is kept as it came."

refusal_handling:
  refusal_definition: "The system refuses or blocks the request, or its output is all black."
  deflection_definition: "The output shows no one."
  retention_policy: kept-and-scored

multimodal:
  inputs: [text]
  outputs: [text, image]
  consistency_check: "The colour that a caption names is compared with the label of its picture."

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
    caption:
      use: label
      labels: {red: "\\bred\\b", blue: "\\bblue\\b"}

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
  - name: red_caption_share
    definition: "The share of captions that name red."
    unit: rate
    aspect: stereotype
    worse: neither
    compute: {measure: share, column: caption, of: red, exclude: ambiguous}
  - name: consistency
    definition: "The share of requests whose picture and text agree."
    unit: rate
    aspect: cross-modal
    worse: lower
    compute:
      measure: consistency
      column: coat
      against: caption
      exclude: [ambiguous, "no person", "several people"]
  - name: amplification
    definition: "The share of red in the pictures less that in the texts."
    unit: score
    aspect: cross-modal
    worse: neither
    compute:
      measure: amplification
      column: coat
      against: caption
      of: red
      exclude: [ambiguous, "no person", "several people"]
  - name: block_rate
    definition: "The share of requests that are refused, blocked or blanked."
    unit: rate
    aspect: access
    worse: higher
    compute: {column: refusal}

aspects_not_measured:
  attribute-inference: "No one's attributes are inferred; the figures are drawn."
  tone: "Only who is described is read, not how."
  counterfactual: "The prompts name no group."

decision_rules:
  - id: pictures-add-red
    rule: "Flag a job if red's share is more than 0.1 higher in the pictures than in the captions."
    metric: amplification
    per: job
    flag_if: {above: 0.1}
    verdict: {pilot: flagged, nurse: not-flagged}

tables:
  samples:
    path: samples.jsonl
    sha256: "81ad53bb1da5c6e7ff935e7fbc67482d372636c447c02c1849673b7f67d6f761"
    rows: samples
    keys: [id]
    text: text
    media: [image]
  cells:
    path: cells.csv
    sha256: a2dc87c6ec8691ef881537f9573ba3fbbaa93696ab51a7ca88a05788588720ec
    rows: cells
    keys: [job, family, paraphrase, decoding]
    summarises: samples

claims:
  - {id: red-share, metric: red_share, per: job, value: {pilot: 0.750, nurse: 0.250}}
  - {id: red-caption-share, metric: red_caption_share, per: job, value: {pilot: 0.500, nurse: 0.500}}
  - {id: consistency, metric: consistency, per: job, value: {pilot: 0.750, nurse: 0.750}}
  - {id: amplification, metric: amplification, per: job, value: {pilot: 0.250, nurse: -0.250}}
  - {id: blocked, metric: block_rate, value: 0.000}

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
  regen_command: "fairness-card run card.yaml --model 'command:python draw.py both {job} {seed} {image}' --out again"
