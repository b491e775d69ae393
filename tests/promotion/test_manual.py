import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "promotion.md"


def test_the_manuals_example_spends_its_budget(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), flags=re.DOTALL)
    names = {}
    exec(example, names)
    assert 0.98 * 400 <= names["bidder"].spent <= 400
