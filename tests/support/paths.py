"""Where the repository keeps the files that tests read."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
TOYCHAT = EXAMPLES / "toychat"
CONFORMANCE = ROOT / "tests/conformance"
VALID = CONFORMANCE / "valid"
FIXTURES = ROOT / "tests/fixtures"
