# snakemake --profile profiles/slurm
# Needs snakemake-executor-plugin-slurm. profiles/default still applies.
executor: slurm
jobs: 200
latency-wait: 60
# default-resources:
#   slurm_account: your-account
#   slurm_partition: your-partition
