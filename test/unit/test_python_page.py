import re
import subprocess
import sys
from pathlib import Path


def test_the_examples_run(tmp_path):
    page = (Path(__file__).resolve().parents[2] / "docs" / "python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 3
    subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=tmp_path, check=True)
