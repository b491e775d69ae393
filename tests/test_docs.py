"""The manual's examples, run in order in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

from cext3.cli import main
from cext3.study.plan import Plan
from cext3.study.schema import read_study

ROOT = Path(__file__).parents[1]


def run_commands(text, patch):
    """Run `cext3` in this process, which saves its imports, and anything else in a shell."""
    commands = [shlex.split(line) for line in text.splitlines()]
    if any(command[:1] != ["cext3"] for command in commands) or re.search(r"[<>|&\\]", text):
        done = subprocess.run(["sh", "-ec", text], capture_output=True, text=True)
        assert done.returncode == 0, text + done.stderr
        return
    for command in commands:
        patch.setattr(sys, "argv", command)
        with pytest.raises(SystemExit) as ending:
            main()
        assert not ending.value.code, command


def follow(page, folder):
    """Save each block that starts with a file name, and run every other Python or shell block."""
    blocks = re.findall(r"```(python|yaml|sh)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for language, text in blocks:
            if named := re.match(r"# (\w+\.\w+)\n", text):
                (folder / named[1]).write_text(text)
            elif language == "python":
                patch.syspath_prepend(folder)
                exec(text, {"__name__": "__main__"})
            else:
                run_commands(text, patch)


def test_the_readmes_examples_print_what_it_says(tmp_path, capsys):
    follow("README.md", tmp_path)
    promised = re.search(r"# ([\d.]+), then ([\d.]+)", (ROOT / "README.md").read_text()).groups()
    printed = re.findall(r"pay: (\S+)", capsys.readouterr().out)
    assert list(map(float, printed)) == pytest.approx(list(map(float, promised)), abs=0.011)


@pytest.mark.parametrize("page", ["docs/model.md", "docs/studies.md"])
def test_examples_run(page, tmp_path):
    follow(page, tmp_path)


def test_a_users_own_controller_and_pay_rule(tmp_path):
    follow("docs/methods.md", tmp_path)
    small, bar = (xr.load_dataset(tmp_path / name) for name in ("small.nc", "bar.nc"))
    assert small.weights[0, 0, 9] / small.weights[0, 0, 0] == pytest.approx(100**0.7)
    # Nobody's relevance passes 1, so a bar of 0.5 pays at most half of exposure.
    assert ((bar.pay > 0) & (bar.pay < 0.5 * bar.exposure)).all()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            repeats = [f"{slug}-{slugs[:at].count(slug)}" for at, slug in enumerate(slugs)]
            assert anchor in slugs + repeats


def test_a_users_own_parts_in_a_new_folder_and_which_cells_an_edit_reruns(tmp_path):
    follow("docs/extending.md", tmp_path)
    results = tmp_path / "results/study"
    rows = pd.read_csv(results / "measures.csv").query("measure == 'worst_tenth'")
    assert len(rows) == 4 and rows["mean"].between(0, 1).all()
    assert len(pd.read_csv(results / "first_epoch.csv")) == 4
    assert pd.read_csv(results / "experiments/crowding.csv")["at"][2] == "creators=80"
    for name in ("traces", "welfare_curves", "experiments/crowding"):
        assert (tmp_path / f"figures/study/{name}.png").exists()

    def keys():
        manifest = Plan(read_study(tmp_path / "study.yaml"), tmp_path).manifest
        return {entry.key: entry.environment for entry in manifest.grids["summary"].entries}

    for module, old, new, rerun in (
        ("taste", "-total /", "-2 * total /", {"Gaussian taste"}),
        ("habits", "> turn.payoff", ">= turn.payoff", {"Imitators"}),
        ("tails", "0.1)", "0.2)", {"Gaussian taste", "Imitators"}),
        ("extras", "epoch=0", "epoch=1", set()),
    ):
        before, path = keys(), tmp_path / f"{module}.py"
        assert old in path.read_text()
        assert module == "extras" or len(path.read_text().splitlines()) < 30
        path.write_text(path.read_text().replace(old, new))
        assert {place for key, place in keys().items() if key not in before} == rerun
