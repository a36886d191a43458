SOURCES = ["ground_truth", "validation_data", "test_data", "untranscribed"]


rule render:
    """Render lines from text and fonts."""
    input:
        settings=steps.settings("render", version=2, reads=["seed", "render"], shared=True),
    output:
        lines=directory(steps.work("render/lines")),
    log:
        steps.log("render.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule load:
    """Check and split the lines, and store them in one file."""
    input:
        settings=steps.settings(
            "load",
            version=5,
            reads=[*SOURCES, "seed", "data", "render.text", "render.patterns", "trained_lines"],
            shared=True,
        ),
        rendered=rendered_lines,
        aligned=aligned_lines,
    output:
        corpus=steps.work("load/corpus.h5"),
    log:
        steps.log("load.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule gather:
    """Store the lines without text, cut from their pages where need be."""
    input:
        settings=steps.settings(
            "gather",
            version=3,
            reads=[*SOURCES, "data.invert", "data.vertical"],
            shared=True,
        ),
        corpus=rules.load.output.corpus,
        unaligned=unaligned_lines,
    output:
        lines=steps.work("gather/untranscribed.h5"),
    log:
        steps.log("gather.log"),
    priority: 1  # All lines are checked before any model is made.
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule initialise:
    """Build the alphabet and the first weights, or adapt the start model."""
    input:
        settings=steps.settings(
            "initialise",
            version=8,
            reads=["seed", "start_model", "network", "finetune", "data.vertical", "train.quick"],
        ),
        corpus=rules.load.output.corpus,
    output:
        start=steps.work("{run}/initialise/start.h5"),
    log:
        steps.log("{run}/initialise.log"),
    localrule: True
    threads: steps.threads
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule merge:
    """Group the training lines into minibatches."""
    input:
        settings=steps.settings(
            "merge",
            version=5,
            reads=[
                "seed",
                "merge",
                "train.epochs",
                "train.quick",
                "distribute.workers",
                "data.max_rejected_share",
                "train.finish_on_all_lines",
                "teaching.rounds",
                "untranscribed",
            ],
        ),
        corpus=rules.load.output.corpus,
        start=rules.initialise.output.start,
        untranscribed=untranscribed_lines,
    output:
        minibatches=steps.work("{run}/merge/minibatches.h5"),
    log:
        steps.log("{run}/merge.log"),
    localrule: True
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"
