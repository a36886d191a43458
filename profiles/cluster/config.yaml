# Any scheduler, through the generic plugin, which the extra `cluster` installs.
# Copy this folder and put your scheduler's commands here and in status.sh. These are Slurm's.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --cpus-per-task={threads} --mem={resources.mem_mb}
  --time={resources.runtime} --output=/dev/null
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: scancel
jobs: 50
keep-going: true
latency-wait: 60
show-failed-logs: true
seconds-between-status-checks: 5

# A training job that hits its time limit or loses its node continues in a new one.
preemptible-rules: [train, train_worker]
preemptible-retries: 30
