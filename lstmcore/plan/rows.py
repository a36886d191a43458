"""Passes that turn row-by-row gathers into block additions, and additions into copies."""

from collections.abc import Iterator
from dataclasses import replace

from lstmcore.plan.accesses import Accesses
from lstmcore.plan.commands import Command, Plan, View


def split_gathers(plan: Plan) -> Plan:
    """Give each source of a gather its own gather, into the rows that it fills."""

    def split(command: Command) -> Iterator[Command]:
        if command.operation != "gather" or len(command.reads) == 1:
            yield command
            return
        for index, source in enumerate(command.reads):
            single = command.with_parameters(sources=1, at_end=0)
            yield replace(single, reads=(source,), writes=(_filled(command, index),))

    return plan.edited(each for command in plan.commands for each in split(command))


def snip_gathers(plan: Plan) -> Plan:
    """Trim from a gather's result the rows for which it has no source."""
    return plan.edited(
        replace(command, writes=(_filled(command, 0),)) if _has_one_source(command) else command
        for command in plan.commands
    )


def gathers_to_blocks(plan: Plan) -> Plan:
    """Replace a gather that takes every row, in order, from one source by a block addition."""
    return plan.edited(
        command.beside("add", *command.views, accumulates=1)
        if _has_one_source(command) and command.reads[0].shape == command.writes[0].shape
        else command
        for command in plan.commands
    )


def convert_addition(plan: Plan) -> Plan:
    """Let the first sum into a zeroed view overwrite it, so that later passes can drop both."""
    accesses = Accesses(plan)
    return plan.edited(
        command.with_parameters(accumulates=0)
        if command.operation == "add" and accesses.only_zeroed(command.writes[0], before=position)
        else command
        for position, command in enumerate(plan.commands)
    )


def _has_one_source(command: Command) -> bool:
    return command.operation == "gather" and len(command.reads) == 1


def _filled(gather: Command, source: int) -> View:
    axis, at_end = gather.parameters.axis, bool(gather.parameters.at_end >> source & 1)
    return gather.writes[0].part(axis, gather.reads[source].length(axis), at_end)
