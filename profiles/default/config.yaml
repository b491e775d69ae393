# Paths name what determined each cell and every job writes by renaming, so Snakemake's own
# records, locks and marks of incompleteness add nothing. The same command resumes after a crash.
rerun-triggers: mtime
nolock: true
ignore-incomplete: true
keep-going: true
drop-metadata: true
# The default scheduler solves an integer program for each choice, which is slow on large studies.
scheduler: greedy
