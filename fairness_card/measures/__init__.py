"""From rows to one number: one small file for each family of measures."""

from fairness_card.measures import general

MEASURES = {**general.MEASURES}
