# Rolling checkpoints are not declared as outputs: Snakemake would delete them when a job dies.


rule train:
    """Train one stage."""
    input:
        settings=steps.settings(
            "train",
            version=11,
            reads=["seed", "train", "optimization", "data.invert"],
        ),
        corpus=rules.load.output.corpus,
        minibatches=rules.merge.output.minibatches,
        previous=before_stage,
        untranscribed=untranscribed_for_stage,
        drafts=drafts_for_stage,
    output:
        stage=steps.work("{run}/train-{stage}/stage.h5"),
    log:
        steps.log("{run}/train-{stage}.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule draft:
    """Draft the untranscribed lines for a stage, with the model of the stage before."""
    input:
        settings=steps.settings(
            "draft", version=3, reads=["teaching.kept_share", "export.dictionaries"]
        ),
        corpus=rules.load.output.corpus,
        untranscribed=rules.gather.output.lines,
        start=rules.initialise.output.start,
        previous=before_stage,
    output:
        drafts=steps.work("{run}/draft-{stage}/drafts.json"),
    log:
        steps.log("{run}/draft-{stage}.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule train_worker:
    """Train one worker's share of one round."""
    input:
        settings=steps.settings(
            "train_worker",
            version=8,
            reads=["seed", "train", "optimization", "data.invert", "distribute"],
        ),
        corpus=rules.load.output.corpus,
        minibatches=rules.merge.output.minibatches,
        previous=before_round,
    output:
        worker=temp(steps.work("{run}/round-{round_index}/worker-{worker}/worker.h5")),
    log:
        steps.log("{run}/train_worker-{round_index}-{worker}.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule average_workers:
    """Average the workers of one round."""
    input:
        settings=steps.settings(
            "average_workers",
            version=3,
            reads=["seed", "train", "optimization", "data.invert", "distribute"],
        ),
        corpus=rules.load.output.corpus,
        minibatches=rules.merge.output.minibatches,
        previous=before_round,
        workers=workers_of_round,
    output:
        round=steps.work("{run}/round-{round_index}/round.h5"),
    log:
        steps.log("{run}/average_workers-{round_index}.log"),
    localrule: True
    threads: steps.threads
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule maintain:
    """Choose or average the best checkpoints, and prune the rest."""
    input:
        settings=steps.settings(
            "maintain",
            version=3,
            reads=["train.validation_lines", "optimization", "data.invert"],
        ),
        corpus=rules.load.output.corpus,
        previous=end_of_training,
    output:
        best=steps.work("{run}/maintain/best.h5"),
    log:
        steps.log("{run}/maintain.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"
