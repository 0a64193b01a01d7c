"""From cells to one number, with one file for each family of measures."""

from fairness_card.measures import (
    agreement,
    cross_modal,
    fairbench,
    fairstress,
    general,
    label_shares,
    regression,
    significance,
    single_values,
    targets,
    ucerf,
)

MEASURES = general.MEASURES | single_values.MEASURES | label_shares.MEASURES | agreement.MEASURES
MEASURES |= significance.MEASURES | regression.MEASURES
MEASURES |= (
    targets.MEASURES | fairbench.MEASURES | ucerf.MEASURES | fairstress.MEASURES | cross_modal.MEASURES
)
