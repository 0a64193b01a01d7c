import pytest
from support.papers import IN_PERCENT, LATEX, by_group, errors, read, read_grid

from fairness_card import derive


def paper(body, preamble=""):
    return f"\\documentclass{{article}}{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\nrate of 7"


@pytest.mark.parametrize(
    ("preamble", "body", "stated"),
    [
        ("", "rate of 12.5\\% % rate of 9", "12.5%"),
        ("", "rate of~$-0.5$", "-0.5"),
        ("", "rate of $-$0.5, or", "-0.5"),
        ("", "rate of $- 0.5$", "-0.5"),
        ("", "rate of --0.5", "–0.5"),
        ("", "rate of \\textless{}0.001", "<0.001"),
        ("", "rate of $1.2e^{-3}$", "1.2e-3"),
        ("", "rate of \\deleted{0.29}\\added{0.31}", "0.31"),
        ("", "rate of 1{,}047", "1,047"),
        ("", "rate of 1\\,047", "1\u2009047"),
        ("", "rate of $2.3 \\times 10^{-6}$", "2.3 ×10^-6"),
        ("", "rate of $\\leq 5\\,\\%$", "≤5 %"),
        ("", "rate of \\SI{12.5}{\\percent}", "12.5%"),
        ("", "rate\\footnote{It was 3.} of\\cite[p.~4]{a9} \\textcolor[rgb]{1,0,0}{12.5}", "12.5"),
        ("", "\\iffalse rate of 9 \\ifx\\a\\b \\fi \\else rate of 1\\fi", "1"),
        ("\\newif\\ifdraft\\drafttrue", "\\ifdraft rate of 1\\else rate of 9\\fi", "1"),
        ("", "\\begin{comment}\nrate of 9\n\\end{comment} \\url{a%b} rate of 1", "1"),
        ("\\def\\r{12.5}\\newcommand\\pct[1]{#1\\%}", "rate of \\pct\\r", "12.5%"),
        ("\\newcommand{\\r}[2][1]{#1.#2}", "rate of \\r{5}", "1.5"),
        ("\\newcommand{\\r}{1}\\providecommand{\\r}{9}", "{\\renewcommand{\\r}{8}} rate of \\r", "1"),
        ("\\expandafter\\def\\csname r:1\\endcsname{2.5}", "rate of \\csname r:1\\endcsname", "2.5"),
        ("\\let\\old\\emph\\renewcommand\\emph[1]{\\old{#1}}", "rate of \\emph{3.5}", "3.5"),
        (
            "\\newcommand\\shade[1]{\\ifdim#1pt>5pt\\cellcolor{red}#1\\else#1\\fi}",
            "rate of \\shade{4.5}",
            "4.5",
        ),
        ("\\title{A rate of 6.5}", "", "6.5"),
    ],
)
def test_what_tex_would_print(tmp_path, preamble, body, stated):
    report = read(tmp_path, {"p.tex": paper(body, preamble)}, {"text": "rate of {}"})
    assert [row.stated for row in report.claims] == [stated]


def test_accents_and_symbols(tmp_path):
    report = read(
        tmp_path, {"p.tex": paper("Cram\\'er's ``$\\Delta$'' is 1")}, {"text": 'Cramér’s "Δ" is {}'}
    )
    assert [row.stated for row in report.claims] == ["1"]


SPANS = r"""\resizebox{\linewidth}{!}{\begin{tabular}{@{}l*{3}{c}@{}}\hline
\multirow{2}{*}{\makecell{Prompt\\family}} & \multicolumn{2}{c}{Gender} & \multirow{2}{*}{Note} \\ \cline{2-3}
 & \begin{tabular}{c}M\\an\end{tabular} & \rotatebox{90}{Woman} & \\[2pt] \hline
\rowcolor{gray!20} F1 & \cellcolor{red!30}12.5 & {\bf 31.0}\tnote{1} & a \& b \\
F2 & \phantom{0}4.0 & 7.5\rlap{$^\dagger$} & \\ \hline
\end{tabular}}"""
UPWARDS = r"""\begin{longtable}{lll} G & F & Rate \\ \endhead
 & F1 & 12.5 \\ \multirow{-2}{*}{Man} & F2 & 4.0 \\
\multirow{2}{*}{Woman} & F1 & 31.0 \\ & F2 & 7.5 \end{longtable}"""


CENTRED = r"""\begin{tabular}{lll} G & F & Rate \\ \hline
 & F1 & 12.5\tablefootnote{Of 3 runs.} \\ \hdashline[2pt/2pt] Man~[\citenum{a}] & F2 & 4.0a \\ \hline
 & F1 & 31.0 \\ Woman$^{b}$ & F2 & 7.5 \end{tabular}"""


def test_spans_and_decorations(tmp_path):
    assert (
        by_group(read_grid(tmp_path, {"p.tex": paper(SPANS)}, rows="family", columns="gender")) == IN_PERCENT
    )
    printed = {"table": 1, "rows": ["gender", "family"]}
    for table in (UPWARDS, CENTRED):
        assert by_group(read(tmp_path, {"p.tex": table}, printed, per=["gender", "family"])) == IN_PERCENT


@pytest.mark.parametrize(
    "part",
    [
        r"\begin{minipage}{3cm}TABLE\caption{A}\label{tN}\end{minipage}",
        r"\subfloat[A\label{tN}]{TABLE}",
        r"\caption{A}\label{tN}TABLE",
    ],
)
def test_two_tables_in_one_float_have_their_own_labels(tmp_path, part):
    parts = (part.replace("TABLE", r"\begin{tabular}{ll}All & N\end{tabular}").replace("N", n) for n in "12")
    body = f"\\begin{{table}}{''.join(parts)}\\end{{table}}"
    assert [
        row.stated for row in read(tmp_path, {"p.tex": paper(body)}, {"table": "t2", "row": "All"}).claims
    ] == ["2"]


def test_an_included_file_has_its_own_name_and_a_macro_the_line_of_its_use(tmp_path):
    files = {
        "paper/main.tex": paper(
            "\\input{\\dir/results}\n\\input extra_part\n", "\\def\\dir{parts}\\input{numbers.tex}"
        ),
        "paper/numbers.tex": "\n\n\n\\newcommand{\\rate}{13.75\\%}",
        "paper/parts/results.tex": "First.\nA rate of \\rate.\\endinput rate of 9",
        "paper/extra_part.tex": "A rate of 5\\%.",
    }
    report = read(tmp_path, files, {"text": "rate of {}"})
    assert [(row.file, row.line, row.status) for row in report.claims] == [
        ("paper/parts/results.tex", 2, "match"),
        ("paper/extra_part.tex", 1, "mismatch"),
    ]
    assert report.findings[0].file == str(tmp_path / "paper/extra_part.tex")


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("../secret", "path-outside"),
        ("link", "path-outside"),
        ("gone", "file-missing"),
        ("p", "document-unreadable"),
    ],
)
def test_an_include_that_fails_is_an_error_at_its_line(tmp_path, name, rule):
    (folder := tmp_path / "audit").mkdir()
    (tmp_path / "secret.tex").write_text("A rate of 99.")
    (folder / "link.tex").symlink_to(tmp_path / "secret.tex")
    report = read(folder, {"p.tex": paper(f"A rate of 13.75\\%.\n\\input{{{name}}}")}, {"text": "rate of {}"})
    assert [(f.rule, f.file, f.line) for f in report.findings] == [(rule, str(folder / "p.tex"), 4)]
    assert ([row.stated for row in report.claims], report.evidence) == (["13.75%"], "partly-derived")
    if rule == "path-outside":
        assert [row.stated for row in derive(folder / "claims.json", root=tmp_path).claims] == [
            "13.75%",
            "99",
        ]


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (("12.5", "\\undefined"), "printed-not-found"),
        (("12.5", "\\fcnumber{gone}"), "printed-not-found"),
        (("\\best{4.0}", "\\best{4.0"), "document-unreadable"),
        (("\\end{tabular}", ""), "document-unreadable"),
        (("\\section", "\\iffalse\\section"), "document-unreadable"),
        (("\\textbf{#1}", "\\best{#1#1}"), "document-too-large"),
    ],
)
def test_a_cell_or_a_paper_that_cannot_be_read_is_an_error(tmp_path, change, rule):
    assert errors(read_grid(tmp_path, {"p.tex": LATEX.replace(*change)})) == [rule]
