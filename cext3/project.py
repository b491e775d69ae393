"""Start a folder for a user's own study."""

import json
from pathlib import Path

from cext3.atomic import write_text
from cext3.errors import InputError
from cext3.study.json_schema import json_schema
from cext3.wiring import TEMPLATE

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


def start_project(folder: Path) -> None:
    files = {
        "Snakefile": _SNAKEFILE,
        "study.yaml": _STUDY,
        "study.schema.json": json.dumps(json_schema(), indent=2) + "\n",
    }
    for profile in sorted(TEMPLATE.glob("profiles/*/*.yaml")):
        files[profile.relative_to(TEMPLATE).as_posix()] = profile.read_text(encoding="utf-8")
    if present := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder} already has {', '.join(present)}; nothing was written")
    for name, text in files.items():
        write_text(folder / name, text)
