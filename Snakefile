"""Line images and transcriptions in, a .traineddata for stock Tesseract out.

    snakemake --cores all --config ground_truth=DIR name=NAME

config/config.yaml shows every setting, and docs/workflow.md explains the steps and the reruns.

A rule's input `settings` is a file with the settings that its step reads, and the step's version:
raise that when the step's result changes. The wildcard `run` is one model of a sweep.
"""

from lstmcore.config.train import STAGES
from lstmcore.corpus.readers import FORMATS
from lstmcore.corpus.records import PAGE_TEXT
from lstmcore.workflow.snakefile_api import Steps

steps = Steps(workflow, config)


wildcard_constraints:
    run="[^/]+",
    stage=r"\d+",
    round_index=r"\d+",
    worker=r"\d+",


include: "rules/choices.smk"  # the inputs that depend on the settings
include: "rules/pages.smk"  # align, adapt, realign
include: "rules/prepare.smk"  # render, load, gather, initialise, merge
include: "rules/train.smk"  # train, draft, train_worker, average_workers, maintain
include: "rules/deliver.smk"  # export, score_pages, evaluate, report, publish, compare, finish


rule all:
    """Train, publish to <output>/<name>, and offer copies of the results to other rules."""
    default_target: True
    input:
        model=rules.finish.output.model,
        report=rules.finish.output.report,


onstart:
    steps.announce()


onerror:
    steps.tell_failure()
