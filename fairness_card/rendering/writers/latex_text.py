"""Any text as LaTeX that pdflatex sets with its own fonts."""

import re
import unicodedata

from fairness_card.rendering.writers.common import visible

_ASCII = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "\t": " ",
    "\n": r"\leavevmode\newline{}",
}
# LaTeX knows these in the T1 encoding and its companion.
_KNOWN = {*map(chr, range(0xA0, 0x17F)), *"ȘșȚț‐‑–—‘’‚“”„†‡•…‰‹›€™←↑→↓"} - {*"ĦħĸĿŀŉŦŧ"}
_SIGNS = (
    "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu ν nu "
    "ξ xi π pi ρ rho ς varsigma σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta "
    "Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega ≤ leq ≥ geq ≠ neq ≈ approx "
    "∞ infty ∈ in √ surd ✓ surd ∑ Sigma ↔ leftrightarrow ⇒ Rightarrow"
)
_MATHS = {sign: f"\\{name}" for sign, name in re.findall(r"(\S) (\w+)", _SIGNS)}
_MATHS |= {
    sign: f"\\mathrm{{{like}}}" for sign, like in zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ−′", "oABEZHIKMNOPTX-'", strict=True)
}
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvdckb", strict=True))
_LONG_WORD = 24
_LINE = 200  # TeX reads a line at a time, into a buffer of fixed size


def escaped(text: str) -> str:
    pieces: list[str] = []
    for word in re.split("([ \n])", unicodedata.normalize("NFC", visible(text))):
        since_break = 0
        for char, following in zip(word, word[1:] + " ", strict=False):
            piece = _character(char)
            piece += "{}" if char == following and char in "-," else ""  # else they join into another sign
            since_break = 0 if char in "_-" else since_break + 1  # TeX may break after these anyway
            if following != " " and (
                (len(word) > _LONG_WORD and char in "/|=&") or since_break > _LONG_WORD or "fcchar" in piece
            ):
                piece, since_break = piece + r"\allowbreak{}", 0
            pieces.append(piece)
    lines = ["".join(pieces[start : start + _LINE]) for start in range(0, len(pieces), _LINE)]
    return "%\n{}".join(lines)


def _character(char: str) -> str:
    if char.isascii() or char in _KNOWN:
        return _ASCII.get(char, char)
    if char in _MATHS:
        return f"\\ensuremath{{{_MATHS[char]}}}"
    if unicodedata.category(char) == "Zs":
        return " "
    base, *marks = list(unicodedata.normalize("NFD", char))
    if marks and base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    return f"\\fcchar{{{ord(char):04X}}}{{{char}}}"
