"""From a request to the plan that runs: the naive lowering, then the passes, in order."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from lstmcore.config.optimization import OptimizeOptions
from lstmcore.plan import derivatives, memory, precision, rows, sampling, share_buffers, tiling
from lstmcore.plan.commands import Plan
from lstmcore.plan.lowering import lower
from lstmcore.plan.request import Request
from lstmcore.plan.verifier import verify_commands, verify_layout

Pass = Callable[[Plan], Plan]


def passes(request: Request, options: OptimizeOptions) -> list[tuple[str, Pass]]:
    """List by name the passes that the options ask for."""
    on, level = options.optimize, options.memory_compression_level
    # Training is always tiled. Recognition is tiled on request, as in Kaldi's looped decoder.
    looped = request.blank is None and options.optimize_looped_computation
    tiled = looped or (request.blank is not None and on)
    sized = looped or (on and options.move_sizing_commands)
    reuse = on and options.allocate_from_other
    int16 = on and request.int16
    # A derivative window already says which frames count.
    sampled = on and request.sampling > 0 and not derivatives.window_of(options)
    table: list[tuple[str, bool, Pass]] = [
        ("derivative window", True, partial(derivatives.limit_derivatives, options=options)),
        ("pool first", on and level >= 1, derivatives.pool_first),
        ("regather patches", on and level >= 1 and not sampled, derivatives.regather_patches),
        ("update winners", on and level >= 1, derivatives.update_winners),
        ("narrow gates", on and level >= 2, derivatives.narrow_gates),
        ("consolidate", on and options.consolidate_model_update, derivatives.consolidate_updates),
        ("split gathers", on and options.split_row_ops, rows.split_gathers),
        ("snip gathers", on and options.snip_row_ops, rows.snip_gathers),
        ("gathers to blocks", on and options.optimize_row_ops, rows.gathers_to_blocks),
        ("convert addition", on and options.convert_addition, rows.convert_addition),
        ("extend matrices", on and options.extend_matrices, share_buffers.extend_matrices),
        ("merge buffers", on, partial(share_buffers.merge_buffers, options=options)),
        ("skip zero rows", on, derivatives.skip_zero_rows),
        ("round products", int16, partial(precision.round_products, network=request.network)),
        ("sample frames", sampled, partial(sampling.sample_frames, variance=request.sampling)),
        ("drop zeroing", on and options.initialize_undefined, memory.drop_zeroing),
        ("move zeroing", sized, memory.move_zeroing),
        ("tile columns", tiled, tiling.tile_columns),
        ("shorten lifetimes", sized, memory.shorten_lifetimes),
        ("lay out", True, partial(memory.lay_out, reuse=reuse)),
    ]
    return [(name, rewrite) for name, wanted, rewrite in table if wanted]


def stages(request: Request, options: OptimizeOptions) -> Iterator[tuple[str, Plan]]:
    """Yield the naive plan, then the plan after each pass."""
    plan = lower(request)
    yield "naive", plan
    for name, rewrite in passes(request, options):
        plan = rewrite(plan)
        yield name, plan


@lru_cache(maxsize=64)
def compile_plan(request: Request, options: OptimizeOptions) -> Plan:
    """Return the verified plan. The cache's key is the whole request and all twenty options."""
    *_, (_, plan) = stages(request, options)
    verify_commands(plan)
    verify_layout(plan)
    return plan
