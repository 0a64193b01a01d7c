import subprocess
import sys
import venv

import pytest
from support.paths import ROOT


@pytest.mark.toolchain
def test_the_wheel_works_outside_the_checkout(tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    run(tmp_path / "env/bin/python", "-m", "pip", "install", "--no-compile", wheel)
    program, card = tmp_path / "env/bin/fairness-card", ROOT / "examples/toychat/card.yaml"
    assert "Evidence: re-derived." in run(program, "validate", card)
    assert "claim-mismatch" in run(program, "explain")
    assert "ToyChat" in run(program, "render", card, "--to", "html")
    run(program, "init", "new.yaml", "--suite", "role-probe")
    assert run(program, "run", "new.yaml", "--dry-run").startswith("{")
