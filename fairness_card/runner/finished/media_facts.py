"""What a finished card says in the sections of its modalities."""

from typing import Any

from fairness_card.card.dump import inline
from fairness_card.card.gaps import is_gap
from fairness_card.runner.protocols.medium import SECTION_OF
from fairness_card.runner.protocols.protocol import Protocol
from fairness_card.runner.storage.folder import Manifest

_OF_ONE_SYSTEM = {
    ("image", "sampler"): "this system's sampler",
    ("image", "prompt_rewriting"): "whether this system rewrites prompts",
    ("image", "safety_filter"): "what blocks or blanks this system's pictures",
    ("audio", "voice_selection"): "how this system's voice is chosen",
}


def _sections(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    present = {kind: data.get(kind) for kind in ("image", "audio", "video")}
    return {kind: each for kind, each in present.items() if isinstance(each, dict) and not is_gap(each)}


def forget_media_system(data: dict[str, Any]) -> None:
    sections = _sections(data)
    for (kind, key), what in _OF_ONE_SYSTEM.items():
        if kind in sections:
            sections[kind][key] = f"TODO: {what}"


def record_in_force(data: dict[str, Any], protocol: Protocol, manifest: Manifest) -> None:
    """A default stays a gap, since a number in its place would be sent the next time."""
    sections, (regime, in_force) = _sections(data), next(iter(manifest.settings.items()))
    if "image" in sections and "sampler" in in_force:
        sections["image"]["sampler"] = in_force["sampler"]
    for name, kind in SECTION_OF.items():
        is_default = name in in_force and name not in (*protocol.regimes[regime], *protocol.omitted)
        if is_default and is_gap(sections.get(kind, {}).get(name)):
            reason = f"None was sent, so the default of {inline(in_force[name])} applied."
            sections[kind][name] = {"not_applicable": reason}


def media_notes(protocol: Protocol) -> list[str]:
    notes = []
    if {"image", "video"}.intersection(protocol.medium.outputs):
        notes.append("A label read from a picture or a clip is of a perceived attribute, not of an identity.")
    if protocol.medium.is_recognition:
        notes.append("The system heard each recording; the prompt is the script that its words are held to.")
    return notes
