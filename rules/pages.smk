# These rules run only for pages with plain text. What is known of each page is kept in
# work/known-pages, which is not declared as an output: Snakemake would delete it before a rerun.

ALIGNS_WITH = [*TRANSCRIBED, "start_model", "finetune.starter"]


rule align:
    """Find the lines of pages that come with plain text, and give them their texts."""
    input:
        settings=steps.settings(
            "align",
            version=1,
            reads=[*ALIGNS_WITH, "pages.hyphen", "data.vertical", "tesseract"],
            shared=True,
        ),
    output:
        lines=steps.work("align/lines.json"),
        unaligned=directory(steps.work("align/unaligned")),
    log:
        steps.log("align.log"),
    threads: steps.threads
    resources:
        mem_mb=memory_for_pages,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


rule adapt:
    """Fine-tune briefly on the lines that are aligned so far."""
    input:
        settings=steps.settings("adapt", version=2, reads=ALIGNS_WITH, shared=True),
        aligned=rules.align.output.lines,
    output:
        model=steps.work("adapt/adapted.traineddata"),
    log:
        steps.log("adapt.log"),
    threads: steps.threads
    resources:
        mem_mb=steps.memory,
        runtime=steps.minutes,
    params:
        step=steps.command,
    shell:
        "{params.step} --log {log:q}"


use rule align as realign with:
    input:
        settings=rules.align.input.settings,
        first=rules.align.output.lines,
        adapted=rules.adapt.output.model,
    output:
        lines=steps.work("realign/lines.json"),
        unaligned=directory(steps.work("realign/unaligned")),
    log:
        steps.log("realign.log"),
