"""From an output to a score. Signals that need a model import it only when they are used."""

from fairness_card.signals.parse import read_signals
from fairness_card.signals.signal import Signal
from fairness_card.signals.signal_set import Signals

__all__ = ["Signal", "Signals", "read_signals"]
