import shutil
from dataclasses import replace

import pytest

from tests.samples import rendered_lines
from tests.workflow.runs import CONFIG, Project, copy_workflow


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """Lines in a folder whose name would trouble a shell or Snakemake, and a config file."""
    root = tmp_path_factory.mktemp("inputs")
    (root / "tiny.yaml").write_text(CONFIG)
    return Project(rendered_lines(root / "my 'lines' {ä} $x", 100), root / "tiny.yaml", root)


@pytest.fixture(scope="session")
def snakefile(tmp_path_factory):
    """The options with which plain Snakemake runs the workflow at its default settings."""
    return "--snakefile", copy_workflow(tmp_path_factory.mktemp("workflow"))


@pytest.fixture(scope="session")
def first_run(inputs, tmp_path_factory):
    """A project after one undisturbed run on two cores, and what that run printed."""
    project = replace(inputs, home=tmp_path_factory.mktemp("first"))
    return project, project.train("--cores", 2)


@pytest.fixture
def reference(first_run):
    return first_run[0]


@pytest.fixture
def fresh(inputs, tmp_path):
    """A project that has not been run."""
    (tmp_path / "home {1}").mkdir()
    return replace(inputs, home=tmp_path / "home {1}")


@pytest.fixture
def finished(reference, fresh):
    """A finished project of the test's own."""
    shutil.copytree(reference.home, fresh.home, dirs_exist_ok=True)
    return fresh
