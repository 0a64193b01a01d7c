schema_version: "1.1"
made_up: A claims file that every release must open. One cell of its paper is wrong on purpose.
documents:
  paper: {path: paper.md, sha256: "9c81c36871543e0502044f0a5005bf0eb5d3a7f419694b7729b1c253c6bd3a44"}
tables:
  results:
    path: wide.csv
    rows: cells
    keys: [group, model]
    columns:
      small: {from: small (%), scale: percent}
      large: {from: large (%), scale: percent}
    steps:
      - unpivot: {columns: [small, large], names: model, values: refusal}
      - join: {table: groups, by: group}
    sha256: "8b2e5e77dedc7fb4251c1507894cf58430992febbcc613ee635359b96299bb29"
  groups: {path: groups.csv, sha256: "7fe134260013e608d93fd54c938758bc6db034dd285eca56f9ebd635c82d42b3"}
metrics:
  - {name: refusal, unit: rate, table: results}
claims:
  - id: table-1
    metric: refusal
    per: [groups.age, model]
    scale: percent
    printed: {in: paper, table: Refusals, rows: groups.age, columns: model}
  - id: abstract
    metric: refusal
    where: {model: small}
    take: gap
    across: group
    scale: percent
    printed: {in: paper, under: Abstract, text: "differ by up to {} points"}
