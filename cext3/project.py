"""Start a folder for a user's own study."""

import json
from pathlib import Path

from cext3.atomic import replacing
from cext3.errors import InputError
from cext3.loading import unknown
from cext3.study.json_schema import json_schema
from cext3.wiring import TEMPLATE

STUDIES = ("demo", "paper", "worlds")

_SNAKEFILE = '''\
"""Builds study.yaml, or the study that --configfile names, with the installed cext3's rules."""

from cext3.wiring import RULE_FILES, Wiring

study = Wiring(workflow, default="study.yaml")


rule all:
    input:
        study.products,


for rule_file in RULE_FILES:

    include: rule_file
'''
_STUDY = """\
# yaml-language-server: $schema=study.schema.json
name: study
seeds: [0, 1, 2]
test_episodes: 5
environments:
  ideal: {}
  crowded: {base: sparse, n_creators: 400}
  # mine: {data: users.csv}
methods:
  no_intervention: {}
  uir: {}
  marginal: {}
  # td3: {steps: 2000, learning_rate: 3.0e-4}
"""
_QUIET = """\
# Show a line of progress and any errors, in place of Snakemake's log.
quiet: [rules, host]
"""


def start_project(folder: Path, study: str | None = None) -> None:
    """`study` names one of cext3's own studies, which comes with the example files."""
    files = {
        "Snakefile": _SNAKEFILE.encode(),
        "study.yaml": _STUDY.encode() if study is None else _bundled_study(study),
        "study.schema.json": f"{json.dumps(json_schema(), indent=2)}\n".encode(),
    }
    patterns = ["profiles/*/*.yaml"] if study is None else ["profiles/*/*.yaml", "examples/*.*"]
    for path in sorted(path for pattern in patterns for path in TEMPLATE.glob(pattern)):
        files[path.relative_to(TEMPLATE).as_posix()] = path.read_bytes()
    if study == "demo":
        files["profiles/default/config.yaml"] += _QUIET.encode()
    if present := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder} already has {', '.join(present)}; nothing was written")
    for name, content in files.items():
        with replacing(folder / name) as partial:
            partial.write_bytes(content)


def _bundled_study(name: str) -> bytes:
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    content = (TEMPLATE / "configs" / f"{name}.yaml").read_bytes()
    return content.replace(b"$schema=../", b"$schema=")
