TRANSCRIBED = ["ground_truth", "validation_data", "test_data"]


def last_alignment():
    """The rule that gives pages with plain text their lines, if there are such pages."""
    if PAGE_TEXT not in steps.formats(TRANSCRIBED):
        return None
    return rules.realign if steps.config.pages.realign else rules.align


def aligned_lines(wildcards):
    return last_alignment().output.lines if last_alignment() else []


def page_scores(wildcards):
    config = steps.config
    holds_out_pages = config.test_data or config.validation_data or config.data.split_by != "line"
    has_pages = any(FORMATS[kind].is_page for kind in steps.formats(TRANSCRIBED))
    if not (config.pages.scored and holds_out_pages and has_pages):
        return []
    return rules.score_pages.output.scores


def memory_for_pages(wildcards, threads, attempt):
    """Each thread also holds a page and runs a Tesseract on it, within the pages' budget."""
    return steps.memory(wildcards, threads, attempt) + min(300 * threads, 1000)


def rendered_lines(wildcards):
    return rules.render.output.lines if steps.config.render.wanted else []


def unaligned_lines(wildcards):
    if PAGE_TEXT not in steps.formats(["ground_truth"]) or steps.config.train.quick:
        return []
    return last_alignment().output.unaligned


def untranscribed_lines(wildcards):
    wanted = steps.config.untranscribed or unaligned_lines(wildcards)
    return rules.gather.output.lines if wanted else []


def after_stage(run, stage):
    """With several workers, their rounds take the place of stage 1."""
    distribute = steps.runs[run].settings.distribute
    if stage == -1:
        return expand(rules.initialise.output.start, run=run)
    if stage == 1 and distribute.workers > 1:
        return after_rounds(run, distribute.rounds)
    return expand(rules.train.output.stage, run=run, stage=stage)


def before_stage(wildcards):
    return after_stage(wildcards.run, int(wildcards.stage) - 1)


def untranscribed_for_stage(wildcards):
    return rules.gather.output.lines if int(wildcards.stage) >= STAGES else []


def drafts_for_stage(wildcards):
    return rules.draft.output.drafts if int(wildcards.stage) >= STAGES else []


def after_rounds(run, rounds):
    """Rounds of workers begin where stage 0 ends."""
    if rounds == 0:
        return after_stage(run, 0)
    return expand(rules.average_workers.output.round, run=run, round_index=rounds - 1)


def before_round(wildcards):
    return after_rounds(wildcards.run, int(wildcards.round_index))


def workers_of_round(wildcards):
    workers = steps.runs[wildcards.run].settings.distribute.workers
    return expand(rules.train_worker.output.worker, **wildcards, worker=range(workers))


def end_of_training(wildcards):
    """Each round of teaching adds a stage."""
    rounds = steps.runs[wildcards.run].settings.teaching.rounds
    return after_stage(wildcards.run, STAGES - 1 + rounds * bool(untranscribed_lines(wildcards)))


def last_receipt(wildcards):
    if steps.config.sweep or steps.config.folds:
        return rules.compare.output.receipt
    return expand(rules.publish.output.receipt, run=list(steps.runs))
