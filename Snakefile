"""Line images and transcriptions in, a .traineddata for stock Tesseract out.

    snakemake --cores all --config ground_truth=DIR name=NAME

config/config.yaml shows every setting, and docs/workflow.md explains the steps and the reruns.
"""

from lstmcore.workflow.binding import Jobs

# The plan: which jobs this config needs. A rule's `key` wildcard names one of them.
jobs = Jobs(workflow, config)


wildcard_constraints:
    key="[0-9a-f]{16}",


rule all:
    """Train, publish to <output>/<name>, and offer copies of the results to other rules."""
    input:
        model=jobs.result("model"),
        report=jobs.result("report"),


include: "rules/prepare.smk"  # render, load, initialise, merge
include: "rules/train.smk"  # train, train_worker, merge_round, maintain
include: "rules/deliver.smk"  # export, evaluate, report, publish, compare, finish
