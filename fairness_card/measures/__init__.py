"""From cells to one number, with one file for each family of measures."""

from fairness_card.measures import cross_modal, fairbench, fairstress, general, targets, ucerf

MEASURES = general.MEASURES | targets.MEASURES | fairbench.MEASURES | ucerf.MEASURES | fairstress.MEASURES
MEASURES |= cross_modal.MEASURES
