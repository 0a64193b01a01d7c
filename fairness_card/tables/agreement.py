"""Whether a stored signal agrees with the same signal computed again from the raw outputs."""

import numpy as np
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.card.model import Column
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import Encoded, Flags, encode, group
from fairness_card.tables.cells import Integers
from fairness_card.tables.label_codes import Renamer
from fairness_card.tables.notation import NumberReader
from fairness_card.tables.numbers import Numbers, powers_of_ten
from fairness_card.tables.problem_log import Fault, Faults

_LEAST_DECIMALS = 2
_FLOAT_NOISE = 10**12


def check_agreement(
    result: pa.Array, stored: Encoded, column: Column, reader: NumberReader, places: Integers, faults: Faults
) -> None:
    computed, name = encode(result), reader.name
    pair_of_row, rows = group([computed.codes, stored.codes], len(places))
    if pa.types.is_primitive(result.type):
        ours = NumberReader(name, "any", {}, ".", typed=True).read(computed, places, faults)
        theirs = reader.read(stored, places, faults)
        if name in faults.spoiled:
            return
        differs = _differ(ours.take(computed.codes[rows]), theirs.take(stored.codes[rows]), column.decimals)
    else:
        rename = Renamer(column.labels)
        pairs = [(computed.text(row), stored.text(row)) for row in rows.tolist()]
        differs = np.array([fold(one) != fold(rename(other) or other) for one, other in pairs])

    def describe(row: int) -> Fault:
        was, now = (clip(side.text(row).strip()) or "empty" for side in (stored, computed))
        message = f"{name} is {was} in the table, but the scorer gives {now} for this output"
        hint = "score the outputs again, or make the card's signal the one that was used"
        return Fault("signal-mismatch", message, hint, places[row])

    faults.add_rows(differs[pair_of_row], describe, name, spoil=False)


def _differ(ours: Numbers, theirs: Numbers, decimals: int | None) -> Flags:
    """A stored number may have been rounded to its written digits, but no further than two decimals."""
    written = np.maximum(theirs.places, _LEAST_DECIMALS if decimals is None else decimals)
    common = np.maximum(ours.places, written)
    exact = ours.scaled(common)
    gap = abs(exact - theirs.scaled(common))
    beyond = (2 * gap > powers_of_ten(common - written)) & (gap * _FLOAT_NOISE > abs(exact))
    return np.asarray(beyond | (ours.missing != theirs.missing))
