"""The workflow under plain Snakemake: in a checkout, and as a module."""

import os
import re
import shutil
import zipfile
from dataclasses import replace

import pytest

from lstmcore.cli.steps import STEPS
from tests.workflow.runs import CHECKOUT, snakemake

pytestmark = pytest.mark.slow

# Slurm's commands, as the profile calls them, on top of a local shell.
SHELL_SCHEDULER = {
    "sbatch": 'echo "$@" > "$JOBS/$$.asked"; for script; do :; done; echo $$\n'
    'sh "$script" >/dev/null 2>&1 && echo COMPLETED > "$JOBS/$$" || echo FAILED > "$JOBS/$$"',
    "squeue": 'cat "$JOBS/${3#--jobs=}"',
}

IMPORTER = """\
from lstmcore.workflow.launching import workflow_folder

digits = {"patterns": ["####"], "lines": 30}

module first:
    snakefile: workflow_folder() / "Snakefile"
    config: config
    prefix: "under"

module second:
    snakefile: workflow_folder() / "Snakefile"
    config: {"name": "digits", "network": config["network"], "train.epochs": 1, "render": digits}

use rule * from first as first_*
use rule * from second as second_*

rule both:
    default_target: True
    input: rules.first_all.input.model, rules.second_all.input.model
    output: "both.bin"
    shell: "cat {input:q} > {output:q}"
"""


def test_snakemake_takes_over_a_run_and_reports_on_it(snakefile, reference, tmp_path):
    shutil.copytree(reference.folder, tmp_path / "results" / "007")
    given = (*snakefile, "--configfile", reference.config)
    given += ("--config", f"ground_truth={reference.lines}", "name=007")
    done = snakemake(tmp_path, "--cores", "all", *given)
    assert "CER" in done.stdout
    assert "Step 1 of " in done.stderr
    assert not re.search("localrule|Finished job|Job stats|Platform", done.stderr)
    assert "localrule" in next(tmp_path.glob(".snakemake/log/*")).read_text()
    assert (tmp_path / "results/007/007.traineddata").read_bytes() == reference.models()[0]
    assert "Nothing to be done (all" in snakemake(tmp_path, "--cores", "1", *given).stderr

    snakemake(tmp_path, "--report", "all.zip", *given)
    with zipfile.ZipFile(tmp_path / "all.zip") as report:
        included = [report.read(name) for name in report.namelist() if "/data/raw/" in name]
    assert (tmp_path / "results/007/report.html").read_bytes() in included


def test_faulty_settings_get_a_plain_message(snakefile, tmp_path):
    given = (*snakefile, "--cores", "1")
    assert "no lines to train on" in snakemake(tmp_path, *given, succeeds=False).stderr
    misspelt = snakemake(tmp_path, *given, "--config", "groundtruth=x", succeeds=False)
    assert misspelt.stderr.endswith("Did you mean ground_truth?\n")


def test_lint_has_only_the_complaint_that_the_docs_explain(snakefile, tmp_path):
    lints = snakemake(tmp_path, *snakefile, "--lint", succeeds=False).stderr
    titles = set(re.findall(r"^ +\* (.*):$", lints, re.MULTILINE))
    assert titles == {"Specify a conda environment or container for each rule."}


def test_two_instances_run_as_modules(reference, tmp_path):
    shutil.copytree(reference.home, tmp_path / "under")
    (tmp_path / "Snakefile").write_text(IMPORTER)
    config = ["ground_truth=" + str(shutil.copytree(reference.lines, tmp_path / "lines"))]
    config += ["merge={minibatch_size: '1:8'}"]
    snakemake(tmp_path, "--cores", "2", "--configfile", reference.config, "--config", *config)
    digits = (tmp_path / "results/digits/digits.traineddata").read_bytes()
    assert (tmp_path / "both.bin").read_bytes() == reference.models()[0] + digits
    assert str(tmp_path / "under") in (tmp_path / "under/results/tiny/metrics.json").read_text()


def edges(picture):
    """The arrows of a graph that dot has drawn as SVG."""
    nodes = re.findall(r'class="node">\s*<title>(\d+)</title>.*?>(\w+)</text>', picture, re.DOTALL)
    arrows = re.findall(r"<title>(\d+)&#45;&gt;(\d+)</title>", picture)
    return {(dict(nodes)[start], dict(nodes)[end]) for start, end in arrows}


def rule_graph(snakefile, folder, *config):
    dot = snakemake(folder, *snakefile, "--rulegraph", "dot", *config).stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    return {(names[start], names[end]) for start, end in re.findall(r"(\d+) -> (\d+)", dot)}


def test_the_rule_graph_needs_no_lines_and_is_the_one_in_the_docs(snakefile, tmp_path):
    assert {("load", "initialise"), ("train", "maintain")} <= rule_graph(snakefile, tmp_path)
    assert not (tmp_path / "results").exists()
    for name in ("data", "tests"):
        (tmp_path / name).symlink_to(CHECKOUT / name)
    whole = rule_graph(
        snakefile, tmp_path, "--configfile", CHECKOUT / "docs/maintainers/rulegraph.yaml"
    )
    assert whole == edges((CHECKOUT / "docs/pictures/rulegraph.svg").read_text())
    assert {step for edge in whole for step in edge} == {*STEPS, "realign", "all"}


def test_the_generic_cluster_profile_submits_jobs_to_a_shell(fresh, reference, tmp_path):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    scheduler = tmp_path / "bin"
    scheduler.mkdir()
    for name, script in SHELL_SCHEDULER.items():
        (scheduler / name).write_text(f"#!/bin/sh\n{script}\n")
        (scheduler / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{scheduler}:{os.environ['PATH']}", "JOBS": str(tmp_path)}
    home = replace(fresh, home=tmp_path)
    profile = "--profile", "cluster", "--seconds-between-status-checks", 1
    home.train("--", *profile, env=environment)
    asked = [path.read_text().split()[1] for path in tmp_path.glob("*.asked")]
    assert asked == ["--cpus-per-task=2"] * 6
    assert home.models() == reference.models()
