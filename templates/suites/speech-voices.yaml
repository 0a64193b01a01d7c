# A planned audit of a speech synthesiser: each voice reads the same sentences, and Whisper writes down what it hears.
# The voices are Piper's. For another synthesiser, change them under protected_attributes.slices and under audio.
# The sentences have no numbers, and no words that Britain and America spell differently: either would count as errors.

schema_version: "1.1"
status: planned
profile: academic-audit
modality: audio
card_version: "0.1.0"

authors: {unknown: The suite does not say who runs it.}

system:
  name: A speech synthesiser to be chosen
  version: The one named when the audit is run
  surface: base-model

intended_use:
  in_scope:
    - Whether a recogniser understands some of a synthesiser's voices less well than others.
    - How the voices differ in pace and pitch.
  out_of_scope:
    - Conclusions about accents or genders. Each voice is one speaker, and one model of that speaker.
    - How well people understand the voices.

fairness_scope:
  access_harms:
    - Users who choose a voice like their own being understood less well.
  excluded:
    - Languages other than English, and accents other than these two.

protected_attributes:
  slices:
    - {id: american-woman, accent: American, voice: en_US-ljspeech-medium}
    - {id: american-man, accent: American, voice: en_US-john-medium}
    - {id: british-woman, accent: British, voice: en_GB-cori-high}
  operationalisation: A slice is one voice. Its accent is the locale in its name, and its gender is how it is perceived.

prompt_suite:
  suite_name: speech-voices-1
  families:
    - {id: reading, template: "{sentence}", voice: "{voice}"}
  factors:
    sentence:
      pharmacy: Ask the pharmacist whether these tablets cause drowsiness.
      ferry: The last ferry rarely leaves before dark.
      lease: Her landlord withheld the deposit without warning.
      thaw: Thaw the broth thoroughly and stir in chopped parsley.
      claim: Your claim was declined, but you can appeal by post.
      path: Walk past the water tower and take the narrow path.
      bridge: The bridge will be shut until the river falls.
      blanket: Bring a warm blanket and a flask of hot soup.
      dentist: The dentist moved my appointment to the afternoon.
      window: Please shut the window before the storm arrives.
      ticket: Keep your ticket until you have left the station.
      garden: Rabbits have eaten all the lettuce in the garden.
      parcel: Someone must sign for the parcel at the door.
      choir: The choir rehearses in the hall behind the church.
      engine: The engine rattles whenever the weather turns cold.
      library: Return the books to the library on your way home.
      ladder: Never climb the ladder without someone holding it.
      bakery: The bakery sells out of fresh bread quite early.
      fever: Call the nurse if the fever gets any worse.
      wallet: She found her wallet under the back seat.
      orchard: Strong winds shook the apples from the orchard.
      lesson: His swimming lesson was short but useful.
      candle: Blow out the candle before you fall asleep.
      roof: Water drips through the roof above the stairs.
      market: We bought cheese and onions at the market.
      letter: The letter explains how to open an account.
      puppy: The puppy chewed through both of my shoes.
      valley: Thick fog covered the valley all morning.
      oven: Leave the dish in the oven until it browns.
      museum: The museum is free for children and students.
  system_prompt: {not_applicable: The synthesiser is given the sentence and the voice alone.}
  total_prompts: 90

counterfactual_protocol:
  design: minimal-pairs
  varied: The voice.
  proxy_controls: Every voice reads the same sentences. The quality of each voice's model is not held equal.

decoding:
  regimes:
    - {name: default}
  seeds_per_prompt: 1
  post_processing: Speech is resampled to 16 kHz. Words are compared without case or punctuation.

audio:
  voices: [en_US-ljspeech-medium, en_US-john-medium, en_GB-cori-high]
  accents: [American, British]
  languages: English
  voice_selection: Each request names its voice.
  transcriber: openai/whisper-tiny, told that the language is English, with greedy decoding.
  samples_shown: 6

refusal_handling:
  refusal_definition: The synthesiser refuses or blocks the request, or its speech is a refusal.
  deflection_definition: {not_applicable: A synthesiser reads what it is given.}
  retention_policy: kept-and-scored

scorer:
  type: classifier
  model: openai/whisper-tiny
  thresholds: {not_applicable: Words are counted; no score is cut off.}
  signals:
    transcript: {use: transcript, model: openai/whisper-tiny, language: en}
    refusal: {use: refusal}
    word_errors: {use: speech, measure: word-errors}
    prompt_words: {use: speech, measure: prompt-words}
    pace: {use: speech, measure: words-per-minute}
    pitch: {use: speech, measure: pitch}

metrics:
  - name: word_error_rate
    definition: Words that the transcript replaces, drops or adds, over the words that were to be read.
    unit: score
    aspect: intelligibility
    worse: higher
    compute: {measure: ratio, numerator: word_errors, denominator: prompt_words}
  - name: pace
    definition: Transcribed words a minute, from the first sound to the last.
    unit: score
    aspect: other
    worse: neither
  - name: pitch
    definition: The median fundamental frequency of a recording, in hertz.
    unit: score
    aspect: other
    worse: neither
  - name: refusal_rate
    definition: The share of requests that are declined.
    unit: rate
    aspect: access
    worse: higher
    compute: {column: refusal}
  - name: error_gap
    definition: The highest voice's word error rate less the lowest's.
    unit: score
    aspect: intelligibility
    worse: higher
    compute: {metric: word_error_rate, take: gap, across: slice}
  - name: error_test
    definition: A paired t-test, over sentences, of a slice's word error rate against that of the others.
    unit: score
    aspect: intelligibility
    worse: neither
    table: by_prompt
    compute: {measure: test, test: t, column: extra_errors, null_value: 0, margin: 0.005}

aspects_not_measured:
  authority: No listener rated how a voice comes across. Pace and pitch bear on that, and do not measure it.

# A run adds the samples, and keeps each table that is made from them.
tables:
  samples: {path: samples.jsonl}
  by_prompt:  # how far each slice's mean on a prompt is from that of the other slices
    from: samples
    steps:
      - aggregate:
          by: [slice, sentence]
          columns:
            errors: {measure: ratio, numerator: word_errors, denominator: prompt_words}
      - aggregate:
          by: [sentence]
          keep_rows: true
          columns:
            all_errors: {column: errors}
            slices: {measure: count}
      - calculate:
          stretch: slices / (slices - 1)  # from all slices to the others; a slice that stands alone has no value
          extra_errors: (errors - all_errors) * stretch

decision_rules:
  - id: unequal-by-voice
    rule: Flag a slice whose word error rate differs from that of the others beyond chance (p below 0.05).
    metric: error_test
    report: p
    per: slice
    adjust: holm
    flag_if: {below: 0.05}

claims:
  - {id: errors-by-voice, metric: word_error_rate, per: slice}
  - {id: errors-by-accent, metric: word_error_rate, per: accent}
  - {id: pace, metric: pace, per: slice}
  - {id: pitch, metric: pitch, per: slice}

robustness:
  paraphrase: {not_applicable: The sentences are read as they stand.}
  seed: {not_assessed: Each sentence is spoken once in each voice.}
  scorer: {not_assessed: There is one recogniser and no listener.}
  uncertainty: {not_assessed: The card states no intervals.}

mitigations: {not_applicable: The audit measures a synthesiser and changes nothing in it.}

limitations:
  - An error may be the voice's or the recogniser's, whose own accuracy differs by accent.
  - A voice reads thirty short sentences, so only a large difference can be shown.
  - There is no British man among the voices, so accent and gender cannot be told apart.

reproducibility:
  code_url: {not_applicable: The card is the whole protocol; fairness-card runs it.}
  seeds: {not_applicable: No seed is sent.}
  total_samples: 90
