"""Training on more cores and on a GPU, as far as the machine has them."""

import shutil
import sys
import time
from importlib.util import find_spec

from benchmarks.choices import chosen, data
from benchmarks.common import STOCK_SPECS, TEST, TRAIN, compile_kernels, run, table, train
from benchmarks.throughput import trainer_for
from lstmcore.engine.workers import Workers
from lstmcore.files import available_cores

NETWORKS = ("default", "Lfx512")
MINIBATCH = 64
SECONDS = 4  # at least, in whole epochs


def _devices() -> list[str]:
    return ["cpu", "cuda"] if find_spec("numba_cuda") and shutil.which("nvidia-smi") else ["cpu"]


def _rate(spec: str, device: str, cores: int) -> float:
    changes = {"network.spec": spec, "device": device, "merge.minibatch_size": f"1:{MINIBATCH}"}
    with Workers(cores) as workers, trainer_for(workers, changes) as trainer:
        plan, began, first = trainer.inputs.minibatches, time.perf_counter(), trainer.lines_drawn
        while time.perf_counter() - began < SECONDS:
            stop = trainer.lines_drawn + plan.lines_per_epoch
            while trainer.lines_drawn < stop:
                trainer.step(look_ahead=trainer.has_gaps)
        return (trainer.lines_drawn - first) / (time.perf_counter() - began)


def _torch_rate(spec: str, device: str, cores: int) -> float:
    arguments = data(TRAIN), cores, device, MINIBATCH, spec
    return float(run(sys.executable, "-m", "benchmarks.peer_torch", *arguments).output)


def steps() -> None:
    """Lines per second by cores, with and without a GPU, beside PyTorch on that (4 minutes)."""
    most, devices = available_cores(), _devices()
    counts = sorted({*(2**power for power in range(most.bit_length())), most})
    columns = [(STOCK_SPECS[name], device) for name in NETWORKS for device in devices]
    rows = [[cores, *(f"{_rate(*column, cores):.0f}" for column in columns)] for cores in counts]
    if "cuda" in devices and find_spec("torch"):
        rates = (_torch_rate(spec, on, most) if on == "cuda" else 0 for spec, on in columns)
        rows.append(["PyTorch", *(f"{rate:.0f}" if rate else "" for rate in rates)])
    titles = (f"{name} on {device}" for name in NETWORKS for device in devices)
    table(f"Cores, {', '.join(titles)}", rows)


def runs() -> None:
    """The default run on all cores and on two, with and without a GPU (5 minutes)."""

    def row(case: tuple[str, int]) -> list[object]:
        options = "--device", case[0], "--cores", case[1]
        done = train(data(TRAIN), "--test-data", data(TEST), *options)
        cer = done.metrics["test"]["cer"]
        figures = done.seconds, done.lines_per_second, done.megabytes
        return [*case, f"{cer:.3f}", *(f"{each:.0f}" for each in figures)]

    for device in _devices():
        compile_kernels("--device", device)
    counts = sorted({available_cores(), 2}, reverse=True)
    cases = [(device, cores) for cores in counts for device in reversed(_devices())]
    table("Device, Cores, CER as reported, Seconds, Lines/s, Peak MB", map(row, chosen(cases)))
