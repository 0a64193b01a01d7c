"""Hostile cards and tables under a memory cap. Exits with 1 unless each soon gives its finding."""

import gzip
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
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
    print_table(["Input", "Finding", "Seconds", "Peak MB", "Target"], rows)
    sys.exit(any(row[-1] != "met" for row in rows))


if __name__ == "__main__":
    main()
