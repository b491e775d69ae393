"""A cell's path names all that determined it, so a cell that exists is never stale."""


rule cell:
    input:
        study.trained_cell,
    output:
        "results/cells/{base}/{fingerprint}/seed{seed}.nc",
    log:
        "logs/cells/{base}/{fingerprint}/seed{seed}.log",
    benchmark:
        "logs/cells/{base}/{fingerprint}/seed{seed}.tsv"
    priority: study.priority
    conda:
        "cext3"
    resources:
        runtime=study.minutes,
        mem_mb=2000,
    params:
        python=study.python,
        recipe=study.recipe,
        key=study.key,
        folder=study.folder,
    shell:
        "TQDM_DELAY=15 TQDM_MININTERVAL=15 {params.python:q} -m cext3 job cell {params.recipe:q} "
        "{params.key:q} {wildcards.seed} {params.folder:q} {output:q} 2>&1 | tee {log:q} >&2"
