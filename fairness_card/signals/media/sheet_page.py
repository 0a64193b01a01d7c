"""The rating sheet as a page that shows the media. Its Save button gives the CSV that `--ratings` reads."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from markupsafe import Markup

from fairness_card.signals.media.decoding import thumbnail
from fairness_card.signals.media.formats import format_of
from fairness_card.signals.signal import Signal

_FRAME = Path(__file__).with_name("sheet_page.html")
_SIDE = 768
_MOST_BUTTONS = 11

Shown = tuple[str, str, Mapping[str, Path]]  # an item's code, its text, and its files by kind


def sheet_page(rated: Mapping[str, Signal], items: Iterable[Shown]) -> bytes:
    """`rated` is by the header of each signal's column."""
    body = Markup("\n").join(_item(rated, number, *item) for number, item in enumerate(items, 1))
    return _FRAME.read_text("utf-8").replace("<!-- items -->", body).encode(errors="replace")


def _item(
    rated: Mapping[str, Signal], number: int, code: str, text: str, files: Mapping[str, Path]
) -> Markup:
    parts = [_player(kind, path.read_bytes()) for kind, path in files.items()]
    parts += [Markup("<blockquote>{}</blockquote>").format(text)] if text else []
    parts += [_question(f"{code}-{place}", *each) for place, each in enumerate(rated.items())]
    return Markup('<section id="{}"><h2>{}</h2>{}</section>').format(code, number, Markup().join(parts))


def _player(kind: str, content: bytes) -> Markup:
    if kind == "image":
        mime, content = "image/jpeg", thumbnail(content, _SIDE)
    else:
        mime = format_of(content, kind).mime
    source = f"data:{mime};base64,{b64encode(content).decode()}"
    if mime.startswith("image/"):
        return Markup('<img src="{}" alt="The output to rate">').format(source)
    return Markup('<{0} src="{1}" controls preload="metadata"></{0}>').format(kind, source)


def _question(name: str, header: str, signal: Signal) -> Markup:
    answers: Sequence[object] = (
        signal.gives
        or list(signal.scores)
        or (range(signal.scale[0], signal.scale[1] + 1) if signal.scale else ("yes", "no"))
    )
    if signal.scale and len(answers) > _MOST_BUTTONS:
        fields = Markup('<input type="number" name="{}" min="{}" max="{}">').format(name, *signal.scale)
    else:
        button = Markup('<label><input type="radio" name="{0}" value="{1}"> {1}</label>')
        fields = Markup().join(button.format(name, answer) for answer in answers)
    question = signal.rubric or signal.name
    return Markup('<fieldset data-column="{}"><legend>{}</legend>{}</fieldset>').format(
        header, question, fields
    )
