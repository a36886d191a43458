"""The pass that has a training plan's products made from int16, at twice the speed of float32."""

from dataclasses import replace

from lstmcore.network.network import Network
from lstmcore.plan.commands import Block, Command, Plan

# With fewer inputs or outputs than this, rounding the operands costs what the product saves.
MIN_INT16_SIDE = 16


def round_products(plan: Plan, network: Network) -> Plan:
    """Mark the blocks of weights, and of the gradient, that are large enough to gain."""

    def marked(block: Block) -> Block:
        sides = block.rows, network.matrices[block.matrix].outputs
        return block._replace(int16=min(sides) >= MIN_INT16_SIDE)

    def rounded(command: Command) -> Command:
        command = replace(command, weights=tuple(map(marked, command.weights)))
        if command.operation == "update" and command.gradient:
            return replace(command, gradient=marked(command.gradient))
        return command

    return plan.edited(map(rounded, plan.commands))
