"""Builds configs/paper.yaml, or the study that --configfile names."""

from cext3.wiring import Wiring

study = Wiring(workflow, default=Path(workflow.basedir, "configs", "paper.yaml"))


rule all:
    input:
        study.products,


include: "workflow/rules/cells.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/store.smk"
