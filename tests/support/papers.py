"""A small made-up table, and claims that read its numbers from a document."""

import json

from fairness_card import derive

# Of 1,000 outputs each: the refusals, and the mean of a score.
RATES = {("man", "F1"): 125, ("man", "F2"): 40, ("woman", "F1"): 310, ("woman", "F2"): 75}
CELLS = "gender,family,n,refusal,score\n" + "".join(
    f"{gender},{family},1000,{count / 1000},{-count / 100}\n" for (gender, family), count in RATES.items()
)
GRID = {"table": 1, "rows": "gender", "columns": "family"}
IN_PERCENT = {group: f"{count / 10:.1f}" for group, count in RATES.items()}


def write_claims(folder, files, *claims, **sections):
    """The first of `files` is the document."""
    for name, content in {"cells.csv": CELLS, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    content = {
        "schema_version": "1.1",
        "documents": {"paper": {"path": next(iter(files))}},
        "tables": {"cells": {"path": "cells.csv", "rows": "cells", "keys": ["gender", "family"]}},
        "metrics": [{"name": "refusal", "unit": "rate"}, {"name": "score", "unit": "score"}],
        "claims": [{"id": f"c{index or ''}", **claim} for index, claim in enumerate(claims)],
    }
    (folder / "claims.json").write_text(json.dumps(content | sections, indent=1))
    return folder / "claims.json"


def claim_of(printed, **keys):
    return {"metric": "refusal", **keys, "printed": {"in": "paper", **printed}}


def read(folder, files, printed, **keys):
    return derive(write_claims(folder, files, claim_of(printed, **keys)))


def read_grid(folder, files, **printed):
    return read(folder, files, GRID | printed, per=["gender", "family"], scale="percent")


def by_group(report):
    return {tuple(row.group.values()): row.stated for row in report.claims}


def errors(report):
    return [finding.rule for finding in report.findings if finding.severity == "error"]


def pdf_of(*pages):
    """A PDF with these pages, each a list of lines. A line in a tuple is bold, and a tab starts a column."""
    fonts = " ".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} >>"
        for key, name in (("R", "Helvetica"), ("B", "Helvetica-Bold"))
    )
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for lines in pages:
        shown = (
            f"/B 10 Tf ({line[0]})"
            if isinstance(line, tuple)
            else "/R 10 Tf " + " Tj 100 0 Td ".join(f"({cell})" for cell in line.split("\t"))
            for line in lines
        )
        stream = "".join(f"BT 50 {700 - 14 * index} Td {text} Tj ET\n" for index, text in enumerate(shown))
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {len(objects) + 2} 0 R "
            f"/Resources << /Font << {fonts} >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    text, offsets = "%PDF-1.4\n", []
    for number, each in enumerate(objects, 1):
        offsets.append(len(text))
        text += f"{number} 0 obj\n{each}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n" + "".join(
        f"{n:010} 00000 n \n" for n in offsets
    )
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + end).encode()


LATEX = r"""\documentclass{article}
\newcommand{\best}[1]{\textbf{#1}}
\begin{document}
\section{Results}
\begin{table}\caption{Refusals (\%)}\label{tab:rates}
\begin{tabular}{lrr}\toprule
Gender & F1 & F2 \\ \midrule
Man & 12.5 & \best{4.0} \\
Woman & $31.0^{*}$ & 7.5 \\ \bottomrule
\end{tabular}\end{table}
\end{document}
"""
MARKDOWN = """# Results

Table 1: Refusals (%)

| Gender | F1 | F2 |
|---|--:|--:|
| Man | 12.5 | **4.0** |
| Woman | 31.0\\* | `7.5` |
"""
HTML = """<!doctype html><h2>Results</h2>
<table id="rates"><caption>Refusals (%)</caption>
<tr><th>Gender<th>F1<th>F2
<tr><td>Man<td>12.5<td><b>4.0</b>
<tr><td>Woman</td><td>31.0<sup>1</sup></td>
<td>7.5</td></tr></table>
"""
CSV = "Gender,F1,F2\nMan,12.5,4.0\nWoman,31.0,7.5\n"
NOTEBOOK = json.dumps(
    {
        "cells": [
            {"cell_type": "markdown", "source": ["# Results\n", "Men: 12.5%"]},
            {
                "cell_type": "code",
                "source": ["print('Women: 99.9%')"],
                "outputs": [
                    {"output_type": "stream", "text": ["\x1b[1mWomen\x1b[0m: 31.0%\n"]},
                    {"data": {"text/plain": CSV, "text/html": HTML.splitlines(keepends=True)[1:]}},
                ],
            },
        ]
    },
    indent=1,
)
SAMPLES = {"p.tex": LATEX, "p.md": MARKDOWN, "p.html": HTML, "p.csv": CSV, "p.ipynb": NOTEBOOK}
