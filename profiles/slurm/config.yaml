# Slurm, through the official plugin, which the extra `slurm` installs.
executor: slurm
jobs: 50
keep-going: true
latency-wait: 60
show-failed-logs: true

# A training job that hits its time limit or loses its node continues in a new one.
preemptible-rules: [train, train_worker]
preemptible-retries: 30

# squeue works without Slurm's accounting database, which sacct needs.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

# default-resources:
#   slurm_account: ACCOUNT
#   slurm_partition: PARTITION
