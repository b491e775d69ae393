"""One rule for each step of the report: summary, tables, figures, and so on."""

for step in study.steps:

    rule:
        name:
            step.rule
        input:
            step.inputs,
            manifest=study.manifest.path,
        output:
            step.outputs,
        log:
            f"logs/studies/{study.manifest.name}/{step.name}.log",
        benchmark:
            f"logs/studies/{study.manifest.name}/{step.name}.tsv"
        priority: 2
        conda:
            "cext3"
        resources:
            runtime=30,
            mem_mb=2000,
        params:
            python=study.python,
            step=f"--name={step.name}",
            digest=study.digest,
        shell:
            "{params.python:q} -m cext3 job step {params.step:q} {input.manifest:q} "
            "{params.digest} 2>&1 | tee {log:q} >&2"
