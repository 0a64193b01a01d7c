"""Where a result is still to be written, and with how many digits."""

from fractions import Fraction

from fairness_card.card.card import Card
from fairness_card.derivation.matching import decimal_text
from fairness_card.findings import Pointer

_DIGITS = 3  # for a new number: decimals at least, and significant digits


def is_blank(card: Card, at: Pointer) -> bool:
    return card.get(*at) in (None, "", {}) or card.is_placeholder(*at)


def fresh_number(number: Fraction, rate: bool) -> str:
    if number.denominator == 1 and not rate and number:
        return str(number)
    places = _DIGITS
    while (scaled := abs(number) * 10**places).denominator != 1 and scaled < 10 ** (_DIGITS - 1):
        places += 1
    return decimal_text(number, places)
