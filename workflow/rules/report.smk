"""One rule for each step of the report: summary, tables, figures, and so on."""

for step in study.steps:

    rule:
        name:
            step.rule
        input:
            lambda wildcards, step=step: study.inputs(step),
        output:
            step.outputs,
        log:
            f"logs/studies/{study.manifest.name}/{step.name}.log",
        priority: 5
        conda:
            "cext3"
        resources:
            runtime=30,
            mem_mb=2000,
        params:
            launch=study.launcher,
            times=f"logs/studies/{study.manifest.name}/{step.name}.tsv",
            step=f"--name={step.name}",
            plan=study.plan_file,
        shell:
            "{params.launch:q} {params.times:q} job step {params.step:q} {params.plan:q} "
            "2>&1 | tee {log:q} >&2"
