# Rolling checkpoints are not declared as outputs: Snakemake would delete them when a job dies.


rule train:
    """Train one stage."""
    input:
        corpus=jobs.input("corpus"),
        minibatches=jobs.input("minibatches"),
        previous=jobs.input("previous"),
    output:
        model=jobs.file("train-{key}/stage.h5"),
    log:
        jobs.log("train-{key}.log"),
    threads: jobs.threads
    resources:
        mem_mb=jobs.memory,
        runtime=jobs.minutes,
    params:
        step=jobs.command,
    shell:
        "{params.step} --corpus {input.corpus:q} --minibatches {input.minibatches:q}"
        " --previous {input.previous:q} --output {output.model:q} --cores {threads}"
        " --log {log:q}"


rule train_worker:
    """Train one worker's share of one round."""
    input:
        corpus=jobs.input("corpus"),
        minibatches=jobs.input("minibatches"),
        previous=jobs.input("previous"),
    output:
        model=temp(jobs.file("train_worker-{key}/worker.h5")),
    log:
        jobs.log("train_worker-{key}.log"),
    threads: jobs.threads
    resources:
        mem_mb=jobs.memory,
        runtime=jobs.minutes,
    params:
        step=jobs.command,
    shell:
        "{params.step} --corpus {input.corpus:q} --minibatches {input.minibatches:q}"
        " --previous {input.previous:q} --output {output.model:q} --cores {threads}"
        " --log {log:q}"


rule merge_round:
    """Merge the workers of one round."""
    input:
        corpus=jobs.input("corpus"),
        minibatches=jobs.input("minibatches"),
        previous=jobs.input("previous"),
        workers=jobs.input("workers"),
    output:
        model=jobs.file("merge_round-{key}/round.h5"),
    log:
        jobs.log("merge_round-{key}.log"),
    localrule: True
    threads: jobs.threads
    params:
        step=jobs.command,
        workers=jobs.each("workers"),
    shell:
        "{params.step} --corpus {input.corpus:q} --minibatches {input.minibatches:q}"
        " --previous {input.previous:q} {params.workers} --output {output.model:q}"
        " --cores {threads} --log {log:q}"


rule maintain:
    """Choose or average the best checkpoints, and prune the rest."""
    input:
        corpus=jobs.input("corpus"),
        previous=jobs.input("previous"),
    output:
        best=jobs.file("maintain-{key}/best.h5"),
    log:
        jobs.log("maintain-{key}.log"),
    threads: jobs.threads
    resources:
        mem_mb=jobs.memory,
        runtime=jobs.minutes,
    params:
        step=jobs.command,
    shell:
        "{params.step} --corpus {input.corpus:q} --previous {input.previous:q}"
        " --output {output.best:q} --cores {threads} --log {log:q}"
