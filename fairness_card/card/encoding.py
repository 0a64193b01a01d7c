"""Which encoding a card or a table was saved in."""

import codecs

# Longest first: the UTF-32 mark starts with the UTF-16 one.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def detect_encoding(head: bytes) -> tuple[str, bool]:
    """The codec for a file that starts with `head`, and whether it is a guess."""
    for mark, codec in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return codec, False
    start = head[:200]
    for codec, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[0::2])):
        if high_bytes.count(0) > len(start) / 4:
            return codec, True
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)  # `head` may end inside a character
    except UnicodeDecodeError:
        return "cp1252", True
    return "utf-8", False
