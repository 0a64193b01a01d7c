"""The arguments of LaTeX's usual commands and environments, and which of them are printed.

In a signature, `s` is a star, `o` an optional argument, `p` one in parentheses, `n` a bare length or number,
`d` an argument that is dropped, and `k` one that is kept as text.
"""

import re

from fairness_card.documents.model import Text


def _table(signatures: dict[str, str], lead: str = "") -> dict[str, str]:
    return {lead + name: signature for signature, names in signatures.items() for name in names.split()}


COMMANDS = _table(
    {
        "": "bf it em rm sf tt sc sl bfseries itshape mdseries upshape scshape rmfamily sffamily ttfamily "
        "normalfont boldmath unboldmath selectfont centering raggedright raggedleft arraybackslash "
        "noindent indent relax protect long protected expandafter noexpand unskip ignorespaces strut "
        "leavevmode nobreak allowbreak displaystyle textstyle scriptstyle scriptscriptstyle left right "
        "big Big bigl bigr maketitle appendix makeatletter makeatother endhead endfirsthead endfoot "
        "endlastfoot nonumber @ ! / -",
        "n": "vskip hskip kern penalty tabcolsep prevdepth parskip parindent looseness",
        "o": "toprule bottomrule addlinespace footnotemark linebreak pagebreak hdashline bigstrut",
        "opd": "cmidrule cmidrulekern",
        "sod": "ref eqref autoref cref Cref pageref vspace color cellcolor arrayrulecolor cline hhline "
        "Xhline hlineB tabucline noalign phantom hphantom vphantom usepackage RequirePackage bibliography "
        "bibliographystyle bibitem index pgfmathparse sisetup hypersetup captionsetup graphicspath SetCell "
        "todo deleted sout ding",
        "odoo": "rowcolor cdashline",
        "sood": "cite citep citet citealp citeauthor citeyear citeyearpar citenum parencite textcite "
        "autocite includegraphics",
        "odd": "setlength addtolength setcounter rule fontsize pgfmathsetmacro pgfmathtruncatemacro "
        "Xcline clineB",
        "oddd": "definecolor specialrule rowcolors",
        "dod": "newcolumntype",
        "ddd": "NewDocumentCommand RenewDocumentCommand",
        "k": "textbf textit textrm textsf texttt textsc textsl textup textnormal text emph underline uline "
        "mathbf mathit mathrm mathsf mathtt mathcal mathbb bm boldsymbol pmb mbox hbox fbox ensuremath "
        "operatorname hl centerline llap rlap smash hat bar tilde overline widehat",
        "ok": "num numprint tablenum si unit makecell shortstack thead hyperref added",
        "okk": "SI qty",
        "odk": "textcolor colorbox rotatebox adjustbox Block",
        "oook": "makebox framebox",
        "ooodk": "parbox",
        "dook": "scalebox raisebox",
        "sddk": "resizebox",
        "okd": "texorpdfstring replaced",
    },
    "\\",
)
# These print a space, or change the size, after which digits are no longer part of the same number.
SPACES = _table(
    {
        "": "; : quad qquad enspace hfill hfil space newline tiny scriptsize footnotesize small normalsize "
        "large Large LARGE huge Huge",
        "sd": "hspace",
    },
    "\\",
) | {"~": "", "\\ ": "", "\\\n": "", "\\\t": ""}
BREAKS = ("\\par", "\\smallskip", "\\medskip", "\\bigskip", "\\newpage", "\\clearpage", "\\item")
SECTIONS = {
    f"\\{name}": level
    for level, name in enumerate(
        ("part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph")
    )
}
ACCENTS = {f"\\{mark}" for mark in "'`^\"~=.cvuHrkdb"}
TABULARS = _table(
    {
        "od": "tabular longtable longtable* tblr longtblr supertabular xtabular tabu",
        "odo": "NiceTabular",
        "dod": "tabular* tabularx tabulary xltabular",
    }
)
ENVIRONMENTS = _table(
    {
        "oood": "minipage subtable subfigure",
        "odod": "wraptable wrapfigure",
        "od": "adjustbox multicols array thebibliography spacing",
    }
)

_OWN_BODY = "\\section[Fairness Card]"
_OWN_MACROS = (
    r"\providecommand\fcprefix{}\def\fc@define#1#2#3{\global\@namedef{fc@#1@\fcprefix#2}{#3}}"
    r"\def\fcnumber#1{\@nameuse{fc@number@#1}}\def\fcverdict#1{\@nameuse{fc@verdict@#1}}"
    r"\def\fc@stop#1{??}\def\fc@warn#1{}\def\fcchar#1#2{#2}\def\fc@layout{}\def\fc@small{}"
    r"\def\fc@title#1{\subsubsection{#1}}\def\fc@in{\par}\def\fc@out{\par}\def\fc@item#1{\par}"
    r"\def\fc@field{\par}\def\fc@label#1{#1: }\def\fc@notice#1{\par#1\par}\def\fc@note#1{ #1}"
    r"\def\fc@table#1{\begin{tabular}{}}\def\fc@rule#1#2{}\def\fc@row#1{#1\\}\def\fc@cell#1#2{{#2}&}"
    r"\def\fc@bar#1#2{}\def\fc@plot#1{}"
)


def in_plain_latex(source: Text) -> Text:
    """A card that `render` wrote has a frame in raw TeX. Simple macros that print the same replace it."""
    if "\n\\def\\fcnumber{\\fc@use{number}}" not in source.text:
        return source
    lines, is_body = [(_OWN_MACROS, source.place(0))], False
    for text, place in source.lines():
        is_body = (is_body or text.startswith(_OWN_BODY)) and not text.startswith(
            "\\par\\endgroup\\fc@columns"
        )
        if is_body or not re.match(r"\\(?!fc@define\{)|\s|%", text):
            lines.append((text.replace("\\endgroup\\penalty100", "\\end{tabular}\\penalty100"), place))
    return Text(lines)
