"""Where `schema/` and `templates/` are: inside an installed wheel, or else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

SCHEMAS = _ROOT / "schema"
TEMPLATES = _ROOT / "templates"
