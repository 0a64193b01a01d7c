"""Entropy and divergence in bits, worked to enough digits that an exact 0 or 1 comes out exact."""

from collections.abc import Iterable, Mapping
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

_WORKING = Context(prec=45)
_KEPT = 10**30
Distribution = Mapping[str, Fraction]


@lru_cache(maxsize=2**16)
def _ln(whole: int) -> Fraction:
    return Fraction(_WORKING.ln(Decimal(whole)))


def _entropy(shares: Iterable[Fraction]) -> Fraction:
    return sum((p * (_ln(p.denominator) - _ln(p.numerator)) for p in shares if p), Fraction(0))


def _rounded(number: Fraction) -> Fraction:
    return Fraction(round(number * _KEPT), _KEPT)


def evenness(shares: Distribution, categories: int) -> Fraction:
    """Entropy over the most that so many categories can have."""
    return _rounded(_entropy(shares.values()) / _ln(categories))


def jensen_shannon(p: Distribution, q: Distribution) -> Fraction:
    mixed = [Fraction(p.get(label, 0) + q.get(label, 0)) / 2 for label in {*p, *q}]
    return _rounded((_entropy(mixed) - (_entropy(p.values()) + _entropy(q.values())) / 2) / _ln(2))
