# Snakemake applies this profile to every run of this workflow, on top of any --profile.
rerun-incomplete: true
# Snakemake's lock is a file that outlives a kill. The workflow takes one that the kernel releases.
nolock: true
# The jobs are few and alike, so starting a solver to order them would only cost time.
scheduler: greedy
# File times decide what reruns. An old checksum could hide a change made from another folder.
max-checksum-file-size: 0
# The table of platform and versions would precede all that a run says. run.json has them.
quiet: [host]
