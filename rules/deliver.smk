# Published files are not declared as outputs: Snakemake would delete them before a rerun.


rule export:
    """Write the float and 8-bit models for stock Tesseract."""
    input:
        settings=steps.settings(
            "export",
            version=6,
            reads=["export.dictionaries", "export.keep_start_if_better"],
        ),
        corpus=rules.load.output.corpus,
        start=rules.initialise.output.start,
        best=rules.maintain.output.best,
    output:
        model=steps.work("{run}/export/model.traineddata"),
        fast_model=steps.work("{run}/export/model_fast.traineddata"),
        measured=steps.work("{run}/export/measured.traineddata"),
        decisions=steps.work("{run}/export/decisions.json"),
    log:
        steps.log("{run}/export.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule score_pages:
    """Score the pages that were held out whole, in the installed Tesseract."""
    input:
        settings=steps.settings(
            "score_pages",
            version=1,
            reads=[*TRANSCRIBED, "pages", "data.replace", "data.vertical", "tesseract"],
        ),
        corpus=rules.load.output.corpus,
        aligned=aligned_lines,
        start=rules.initialise.output.start,
        model=rules.export.output.model,
        measured=rules.export.output.measured,
    output:
        scores=steps.work("{run}/score_pages/scores.json"),
    log:
        steps.log("{run}/score_pages.log"),
    threads: steps.threads
    resources:
        mem_mb=memory_for_pages,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule evaluate:
    """Score the exported models on validation and test lines."""
    input:
        settings=steps.settings(
            "evaluate",
            version=5,
            reads=["seed", "export", "optimization", "destination", "tesseract", "all_settings"],
        ),
        corpus=rules.load.output.corpus,
        start=rules.initialise.output.start,
        best=rules.maintain.output.best,
        model=rules.export.output.model,
        fast_model=rules.export.output.fast_model,
        measured=rules.export.output.measured,
        decisions=rules.export.output.decisions,
        pages=page_scores,
    output:
        evaluation=steps.work("{run}/evaluate/evaluation.h5"),
        metrics=steps.work("{run}/evaluate/metrics.json"),
    log:
        steps.log("{run}/evaluate.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule report:
    """Write the report, and the table of probably wrong transcriptions."""
    input:
        settings=steps.settings("report", version=6),
        evaluation=rules.evaluate.output.evaluation,
    output:
        report=steps.work("{run}/report/report.html"),
        suspects=steps.work("{run}/report/suspects.tsv"),
    log:
        steps.log("{run}/report.log"),
    localrule: True
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule publish:
    """Copy one run's results to where the user looks, and keep those that they replace."""
    input:
        settings=steps.settings("publish", version=3, reads=["destination"], publishes=True),
        corpus=rules.load.output.corpus,
        best=rules.maintain.output.best,
        model=rules.export.output.model,
        fast_model=rules.export.output.fast_model,
        metrics=rules.evaluate.output.metrics,
        report=rules.report.output.report,
        suspects=rules.report.output.suspects,
    output:
        receipt=steps.work("{run}/publish/receipt.json"),
    log:
        steps.log("{run}/publish.log"),
    localrule: True
    threads: steps.threads
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule compare:
    """Compare the runs of a sweep, and publish the best."""
    input:
        settings=steps.settings(
            "compare",
            version=1,
            reads=["destination", "runs", "folds"],
            shared=True,
            publishes=True,
        ),
        corpus=rules.load.output.corpus,
        receipts=expand(rules.publish.output.receipt, run=list(steps.runs)),
        metrics=expand(rules.evaluate.output.metrics, run=list(steps.runs)),
    output:
        table=steps.work("compare/comparison.tsv"),
        comparison=steps.work("compare/comparison.json"),
        receipt=steps.work("compare/receipt.json"),
    log:
        steps.log("compare.log"),
    localrule: True
    threads: steps.threads
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule finish:
    """Prune old state and print the result."""
    input:
        settings=steps.settings("finish", version=1, reads=["destination"], shared=True),
        receipt=last_receipt,
    output:
        model=steps.work("finish/model.traineddata"),
        report=report(steps.work("finish/report.html"), category="Training"),
    log:
        steps.log("finish.log"),
    localrule: True
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"
