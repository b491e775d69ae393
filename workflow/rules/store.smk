"""Targets that pack a study, and that list or remove the cells no study uses."""


rule archive:
    input:
        study.products,
        manifest=study.manifest.path,
    output:
        f"archives/{study.manifest.name}.zip",
    log:
        f"logs/studies/{study.manifest.name}/archive.log",
    conda:
        "cext3"
    resources:
        runtime=30,
        mem_mb=1000,
    params:
        python=study.python,
        study_file=str(study.file),
    shell:
        "{params.python:q} -m cext3 job archive {input.manifest:q} {params.study_file:q} "
        "{output:q} 2>&1 | tee {log:q} >&2"


for target, option in (("unused", ""), ("remove_unused", "--remove")):

    rule:
        name:
            target
        localrule: True
        log:
            f"logs/{target}.log",
        conda:
            "cext3"
        resources:
            runtime=10,
            mem_mb=1000,
        params:
            python=study.python,
            option=option,
        shell:
            "{params.python:q} -m cext3 unused {params.option} 2>&1 | tee {log:q}"
