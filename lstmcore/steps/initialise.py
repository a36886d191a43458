"""Build the alphabet and the first weights, or adapt the start model."""

from lstmcore.corpus.store import Corpus
from lstmcore.steps import Job, Output
from lstmcore.training.initialise import initialise


def run(job: Job, corpus: Corpus, output: Output) -> None:
    initialise(corpus, job.settings, output, job.key, job.cores)
