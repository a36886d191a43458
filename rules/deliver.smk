# Published files are not declared as outputs: Snakemake would delete them before a rerun.


rule export:
    """Write the float and 8-bit models for stock Tesseract."""
    input:
        corpus=jobs.input("corpus"),
        start=jobs.input("start"),
        best=jobs.input("best"),
    output:
        model=jobs.file("export-{key}/model.traineddata"),
        decisions=jobs.file("export-{key}/decisions.json"),
    log:
        jobs.log("export-{key}.log"),
    threads: jobs.threads
    resources:
        mem_mb=jobs.memory,
        runtime=jobs.minutes,
    params:
        step=jobs.command,
    shell:
        "{params.step} --corpus {input.corpus:q} --start {input.start:q} --best {input.best:q}"
        " --output {output.model:q} --decisions {output.decisions:q} --cores {threads}"
        " --log {log:q}"


rule evaluate:
    """Score the exported models on validation and test lines."""
    input:
        corpus=jobs.input("corpus"),
        start=jobs.input("start"),
        best=jobs.input("best"),
        model=jobs.input("model"),
        decisions=jobs.input("decisions"),
    output:
        evaluation=jobs.file("evaluate-{key}/evaluation.h5"),
        metrics=jobs.file("evaluate-{key}/metrics.json"),
    log:
        jobs.log("evaluate-{key}.log"),
    threads: jobs.threads
    resources:
        mem_mb=jobs.memory,
        runtime=jobs.minutes,
    params:
        step=jobs.command,
    shell:
        "{params.step} --corpus {input.corpus:q} --start {input.start:q} --best {input.best:q}"
        " --model {input.model:q} --decisions {input.decisions:q} --output {output.evaluation:q}"
        " --metrics {output.metrics:q} --cores {threads} --log {log:q}"


rule report:
    """Write the report."""
    input:
        evaluation=jobs.input("evaluation"),
    output:
        report=jobs.file("report-{key}/report.html"),
    log:
        jobs.log("report-{key}.log"),
    localrule: True
    params:
        step=jobs.command,
    shell:
        "{params.step} --evaluation {input.evaluation:q} --output {output.report:q}"
        " --log {log:q}"


rule publish:
    """Copy one run's results to where the user looks."""
    input:
        best=jobs.input("best"),
        model=jobs.input("model"),
        metrics=jobs.input("metrics"),
        report=jobs.input("report"),
    output:
        receipt=jobs.file("publish-{key}/receipt.json"),
    log:
        jobs.log("publish-{key}.log"),
    localrule: True
    params:
        step=jobs.command,
    shell:
        "{params.step} --best {input.best:q} --model {input.model:q} --metrics {input.metrics:q}"
        " --report {input.report:q} --output {output.receipt:q} --log {log:q}"


rule compare:
    """Compare the runs of a sweep, and publish the best."""
    input:
        receipts=jobs.input("receipts"),
    output:
        receipt=jobs.file("compare-{key}/receipt.json"),
    log:
        jobs.log("compare-{key}.log"),
    localrule: True
    params:
        step=jobs.command,
    shell:
        "{params.step} --output {output.receipt:q} --log {log:q}"


rule finish:
    """Prune old state and print the result."""
    input:
        receipt=jobs.input("receipt"),
    output:
        model=jobs.file("finish-{key}/model.traineddata"),
        report=report(jobs.file("finish-{key}/report.html"), category="Training"),
    log:
        jobs.log("finish-{key}.log"),
    localrule: True
    params:
        step=jobs.command,
    shell:
        "{params.step} --model {output.model:q} --report {output.report:q} --log {log:q}"
