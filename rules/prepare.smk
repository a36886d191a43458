rule render:
    """Render lines from text and fonts."""
    output:
        lines=directory(jobs.file("render-{key}/lines")),
    log:
        jobs.log("render-{key}.log"),
    threads: jobs.threads
    resources:
        mem_mb=jobs.memory,
        runtime=jobs.minutes,
    params:
        step=jobs.command,
    shell:
        "{params.step} --output {output.lines:q} --cores {threads} --log {log:q}"


rule load:
    """Check and split the lines, and store them in one file."""
    input:
        rendered=jobs.input("rendered"),
    output:
        corpus=jobs.file("load-{key}/corpus.h5"),
    log:
        jobs.log("load-{key}.log"),
    threads: jobs.threads
    resources:
        mem_mb=jobs.memory,
        runtime=jobs.minutes,
    params:
        step=jobs.command,
        rendered=jobs.each("rendered"),
    shell:
        "{params.step} {params.rendered} --output {output.corpus:q} --cores {threads}"
        " --log {log:q}"


rule initialise:
    """Build the alphabet and the first weights, or adapt the start model."""
    input:
        corpus=jobs.input("corpus"),
    output:
        start=jobs.file("initialise-{key}/start.h5"),
    log:
        jobs.log("initialise-{key}.log"),
    localrule: True
    params:
        step=jobs.command,
    shell:
        "{params.step} --corpus {input.corpus:q} --output {output.start:q} --log {log:q}"


rule merge:
    """Group the training lines into minibatches."""
    input:
        corpus=jobs.input("corpus"),
        start=jobs.input("start"),
    output:
        minibatches=jobs.file("merge-{key}/minibatches.h5"),
    log:
        jobs.log("merge-{key}.log"),
    localrule: True
    params:
        step=jobs.command,
    shell:
        "{params.step} --corpus {input.corpus:q} --start {input.start:q}"
        " --output {output.minibatches:q} --log {log:q}"
