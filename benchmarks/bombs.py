"""Hostile cards, tables and documents under a memory cap. Exits with 1 unless each soon gives its finding."""

import gzip
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from measuring import PRODUCT, measure, print_table
from samples import claims_file

SECONDS, CAP_MB = 5, 2048
VALID = Path(__file__).parents[1] / "tests/conformance/valid"
PARQUET = """
import sys, pyarrow as pa, pyarrow.parquet as pq
block = pa.table({"slice": pa.repeat(1, 10**7), "refusal": pa.repeat(1, 10**7)})
with pq.ParquetWriter(sys.argv[1], block.schema, compression="zstd") as writer:
    for _ in range(10):
        writer.write_table(block)
"""


def cards() -> Iterator[tuple[str, str, str]]:
    card = (VALID / "text.academic-audit.yaml").read_text(encoding="utf-8")
    for name, form in (("Alias bomb", "[%s]"), ("Merge bomb", "{<<: [%s]}")):
        levels = (f"x-{n}: &a{n} " + form % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 12))
        yield name, card + "x-0: &a0 {k: v}\n" + "\n".join(levels), "card-too-large"
    yield "Card nested a million deep", card + "x-a: " + "[" * 10**6, "card-too-large"
    yield "Card of a million values", card + "x-a: [" + "1," * 10**6 + "]", "card-too-large"
    factors = "".join(f"    f{n}: [a, b, c, d, e, f, g, h, i, j]\n" for n in range(12))
    grid = card.replace("someone {age}", "{age} " + "".join(f"{{f{n}}}" for n in range(12)))
    grid = grid.replace("  system_prompt", f"  factors:\n{factors}  system_prompt")
    yield "Grid of over 10^12 requests", grid, "design-too-large"


def tables(folder: Path) -> Iterator[tuple[str, str]]:
    for name, filling in (("rows", b"a,1\n"), ("blank lines", b"\n"), ("one cell", b"a")):
        member = gzip.compress(filling * (2**24 // len(filling)))
        (folder / "t.csv.gz").write_bytes(gzip.compress(b"slice,refusal\n") + member * 256)
        yield f"Gzip, 4 GB of {name}", "t.csv.gz"
    with (
        zipfile.ZipFile(folder / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.writelines(bytes(2**20) for _ in range(512))
    yield "Workbook, 512 MB of zeros", "t.xlsx"
    subprocess.run([sys.executable, "-c", PARQUET, folder / "t.parquet"], check=True)
    yield "Parquet, 100 million like rows", "t.parquet"
    (folder / "t.json").write_text('[{"a":' * 10**6)
    yield "JSON table nested a million deep", "t.json"


def steps(folder: Path) -> Iterator[tuple[str, dict, str]]:
    """Each is the tables of a claims file, the last of which is measured."""
    wide = [f"c{n}" for n in range(2000)]
    (folder / "t.csv").write_text(
        "slice,refusal,word\n" + "".join(f"{n % 2},1,w{n}\n" for n in range(20_000))
    )
    (folder / "wide.csv.gz").write_bytes(
        gzip.compress(f"slice,{','.join(wide)}\n".encode() + f"a{',1' * len(wide)}\n".encode() * 15_000)
    )

    def stepped(*items: dict) -> dict:
        return {"t": {"path": "t.csv", "steps": list(items)}}

    for name, formula in (
        ("Formula of 100,000 characters", "1 + " * 25_000 + "1"),
        ("Formula nested 1,000 deep", "(" * 1000 + "1" + ")" * 1000),
        ("Formula of 1,000 signs", "-" * 1000 + "1"),
    ):
        yield name, stepped({"filter": formula}), "card-too-large"
    doubled = {"t0": "word"} | {f"t{n}": f"concat(t{n - 1}, t{n - 1})" for n in range(1, 60)}
    long = stepped({"calculate": doubled}, {"filter": "length(t59) > 0"})
    yield "Text doubled 59 times", long, "table-too-large"
    spread = "replace(" * 12 + "word" + f", '.', '{'x' * 200}')" * 12
    yield "Text replaced 200-fold, 12 times", stepped({"filter": f"length({spread}) > 0"}), "table-too-large"
    unpivot = {"unpivot": {"match": "c.*", "names": "column", "values": "refusal"}}
    yield "Unpivot to 30 million rows", {"t": {"path": "wide.csv.gz", "steps": [unpivot]}}, "table-too-large"
    stacked = {"a0": {"path": "t.csv"}, "b0": {"path": "t.csv"}}
    for n in range(1, 40):
        stacked |= {f"{side}{n}": {"from": [f"a{n - 1}", f"b{n - 1}"]} for side in "ab"}
    yield "Tables stacked 2^39 times", stacked, "card-too-large"


def quantities() -> Iterator[tuple[str, list[dict], str]]:
    """Each is the metrics of a claims file, the last of which is claimed."""

    def chain(formula: str, length: int) -> list[dict]:
        computes = [{"column": "refusal"}, *({"formula": formula.format(f"m{n}")} for n in range(length))]
        return [{"name": f"m{n}", "unit": "score", "compute": each} for n, each in enumerate(computes)]

    yield "Power of 9 ** 9 ** 9", chain("{} * 9 ** 9 ** 9", 1), "measure-misused"
    yield "Power of a power, 8 times", chain("({} + 1 / 3) ** 99", 8), "measure-misused"
    yield "Metric squared 40 times", chain("({0} + 1 / 3) * {0}", 40), "measure-misused"


def documents() -> Iterator[tuple[str, str, str]]:
    yield "Macro that calls itself", "p.tex", r"\def\a{\a}\a"
    laughs = "".join(rf"\def\{b}{{{f'{chr(92)}{a}' * 10}}}" for a, b in pairwise("abcdefghijkl"))
    yield "Macros that make 10^11 words", "p.tex", rf"\def\a{{word }}{laughs}\l"
    yield "Groups nested 100,000 deep", "p.tex", r"\emph{" * 10**5 + "}" * 10**5
    yield "Cells that span 10^9 places", "p.html", "<table>" + '<tr><td colspan="1000" rowspan="0">1' * 1000
    yield "Page of 10 million lines", "p.html", "\n" * 10**7


def attempt(name: str, command: str, path: Path, rule: str) -> list[str]:
    run = measure([*PRODUCT, command, path, "--format", "json"], cap_mb=CAP_MB)
    findings = json.loads(run.output)["cards"][0]["findings"] if run.exit_code == 1 else []
    met = rule in [finding["rule"] for finding in findings] and run.seconds < SECONDS and not run.errors
    return [name, f"`{rule}`", f"{run.seconds:.1f}", f"{run.peak_mb:.0f}", "met" if met else "missed"]


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "cells.csv").write_bytes((VALID / "cells.csv").read_bytes())
        for name, text, rule in cards():
            (folder / "card.yaml").write_text(text, encoding="utf-8")
            rows.append(attempt(name, "validate", folder / "card.yaml", rule))
        for name, file in tables(folder):
            path = claims_file(
                folder, "claims.json", {"path": file, "rows": "samples"}, {"refusal": "rate"}, across="slice"
            )
            rows.append(attempt(name, "derive", path, "table-too-large"))
        plain = [{"name": "refusal", "unit": "rate"}]
        files = [(name, each, plain, rule) for name, each, rule in steps(folder)]
        files += [(name, {"t": {"path": "t.csv"}}, each, rule) for name, each, rule in quantities()]
        for name, entries, metrics, rule in files:
            claim = {"id": "c", "metric": metrics[-1]["name"], "value": 1}
            content = {"schema_version": "1.1", "tables": dict(reversed(entries.items())), "metrics": metrics}
            (folder / "claims.json").write_text(json.dumps(content | {"claims": [claim]}), encoding="utf-8")
            rows.append(attempt(name, "derive", folder / "claims.json", rule))
        for name, file, text in documents():
            (folder / file).write_text(text, encoding="utf-8")
            content = {"schema_version": "1.1", "tables": {"t": {"path": "t.csv"}}, "metrics": plain}
            (folder / "claims.json").write_text(json.dumps(content | {"documents": {"p": {"path": file}}}))
            rows.append(attempt(name, "derive", folder / "claims.json", "document-too-large"))
    print_table(["Input", "Finding", "Seconds", "Peak MB", "Target"], rows)
    sys.exit(any(row[-1] != "met" for row in rows))


if __name__ == "__main__":
    main()
