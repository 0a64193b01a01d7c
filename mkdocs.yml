site_name: Fairness Cards
site_description: A standard for disclosing fairness audits of generative models, and the tool that checks them.
use_directory_urls: false  # so that the built site also opens from a folder
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false  # no request to a font host
  icon: {logo: material/scale-balance}
  features: [navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: {icon: material/weather-night, name: Dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: {icon: material/weather-sunny, name: Light mode}
extra_css: [site.css]

markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - tables
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Overview: index.md
      - Five-minute start: start.md
      - Examples: examples.md
      - What a card cannot tell you: limits.md
      - Glossary: glossary.md
  - Reviewers:
      - Review a paper: guides/reviewers.md
      - How trace decides: reference/trace.md
      - Reading documents: reference/documents.md
      - Untrusted cards: reference/untrusted-cards.md
  - Authors:
      - Publish an audit:
          - Write a card: guides/authors.md
          - Cookbook: guides/cookbook.md
          - Migrate a card: guides/migrating.md
      - Run an audit:
          - Run a card: guides/running.md
          - Pictures, speech and clips: guides/media.md
          - Run on many machines: guides/clusters.md
      - Other tools:
          - Import and export: tools/index.md
          - BBQ: tools/bbq.md
          - CycloneDX: tools/cyclonedx.md
          - FAIRBench scenarios: tools/fairbench.md
          - Hugging Face model cards: tools/huggingface.md
          - Inspect AI: tools/inspect.md
          - lm-evaluation-harness: tools/lm-eval.md
          - promptfoo: tools/promptfoo.md
  - Release teams:
      - Gate a release: guides/gating.md
      - Read the outputs: guides/outputs.md
      - Compare systems: guides/comparing.md
      - Audit your own prompts: guides/own-prompts.md
      - Audit production logs: guides/logs.md
      - Check cards in CI: guides/ci.md
  - Reference:
      - Commands and Python:
          - Command line: reference/cli.md
          - Options: reference/options.md
          - Rules: reference/rules.md
          - Python: reference/python.md
          - Python signatures: reference/signatures.md
      - Checking:
          - Reading tables: reference/tables.md
          - Statistics: reference/statistics.md
          - Rendering: reference/rendering.md
          - Benchmarks: reference/benchmarks.md
      - Running:
          - Signals: reference/signals.md
          - Suites: reference/suites.md
          - Back ends: reference/backends.md
          - Media: reference/media.md
          - The run folder: reference/run-folder.md
      - Measures from papers:
          - FAIRBench: measures/fairbench.md
          - FairStress: measures/fairstress.md
          - Demographic targets: measures/targets.md
          - UCerF: measures/ucerf.md
  - The standard:
      - Specification:
          - Scope: spec/index.md
          - The card: spec/card.md
          - The design: spec/design.md
          - Tables: spec/tables.md
          - Steps and formulas: spec/steps.md
          - Numbers and verdicts: spec/numbers.md
          - Tests and regressions: spec/tests.md
          - Documents: spec/documents.md
          - Conformance: spec/conformance.md
      - Schemas:
          - Fields: reference/fields.md
          - Modalities and profiles: spec/matrix.md
          - Schemas and templates: spec/files.md
      - The project:
          - Versions: versions.md
          - Contributing: contributing.md
