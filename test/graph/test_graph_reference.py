import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_reference_is_what_the_source_gives(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "reference.py", tmp_path / "reference.md"], check=True)
    assert (ROOT / "docs" / "reference.md").read_text() == (tmp_path / "reference.md").read_text(), "run make reference"
