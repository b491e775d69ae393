"""A cell's path names all that determined it, so a cell that exists is never stale.

The job writes results/cells/{base}/{fingerprint}/seed{seed}.nc. Snakemake deletes outputs, and
studies share cells, so the output is only a marker.
"""


onstart:
    study.start()


onsuccess:
    study.finish()


rule cell:
    input:
        study.trained_cell,
    output:
        touch(f"{study.scratch}/cells/{{base}}/{{fingerprint}}/seed{{seed}}.done"),
    log:
        "logs/cells/{base}/{fingerprint}/seed{seed}.log",
    priority: study.priority
    conda:
        "cext3"
    resources:
        runtime=study.minutes,
        mem_mb=2000,
    params:
        launch=study.launcher,
        times="logs/cells/{base}/{fingerprint}/seed{seed}.tsv",
        recipe=study.recipe,
        key=study.key,
        folder=study.folder,
        plan=study.plan_file,
    shell:
        "{params.launch:q} {params.times:q} job cell {params.recipe:q} "
        "{params.key:q} {wildcards.seed} {params.folder:q} {params.plan:q} 2>&1 | tee {log:q} >&2"
