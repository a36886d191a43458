"""Kernels around a convolution's product: border noise and patches."""

from lstmcore.backends.cpu.generators import draw
from lstmcore.backends.cpu.moves import clear, copy_rows, move
from lstmcore.backends.cpu.operands import Lines, Operand, Operands, Told, length, row, rows
from lstmcore.backends.cpu.sampling import origin
from lstmcore.backends.cpu.vectors import floats
from lstmcore.jit import helper
from lstmcore.plan.commands import Parameters

Columns = tuple[int, int, int]  # of one line: the first one's top patch, its x, and the stop


@helper
def _inside(count: int, size: int, half: int) -> int:
    """Count the window elements inside an axis of `size`, over its first `count` positions."""
    found = count
    for distance in range(1, half + 1):
        found += max(count - distance, 0) + min(count, max(size - distance, 0))
    return found


def noise(operands: Operands, told: Told, lines: Lines) -> None:
    """Draw, in Tesseract's order, a value for each window element outside each line."""
    target, how = operands[0], told[0]
    for index in range(target.lines):
        line = lines[index]
        width = length(line, how.divisor)
        high, wide = (
            _inside(how.planes, how.planes, how.height // 2),
            _inside(width, width, how.width // 2),
        )
        count = how.depth * (how.planes * width * how.height * how.width - high * wide)
        stride = target.lines * target.stride
        draw(row(target, 0, index), stride, count, line.noise, line.minstd, how.exact)


def patches(operands: Operands, told: Told, lines: Lines) -> None:
    """Put each position's window into its row, with the drawn noise outside the line."""
    image, draws, target = operands[0], operands[1], operands[2]
    height, width, depth, count = told[0].height, told[0].width, image.columns, image.lines
    for plane in range(target.planes):
        # One plane down, a window holds the same elements one place earlier, but for its last row.
        # Where rows follow each other without a gap, all of them move in one go.
        slides = plane > 0 and target.stride == 4 * target.columns
        if slides:
            above = row(target, plane - 1, 0) + 4 * depth
            move(above, row(target, plane, 0), rows(target) * target.columns - depth, 0)
        for dx in range(width):
            shift = (target.first + dx - width // 2) * count
            start, stop = max(0, -shift), min(rows(target), rows(image) - shift)
            for dy in range(height - 1 if slides else 0, height):
                y = plane + dy - height // 2
                part = row(target, plane, 0) + 4 * depth * (dx * height + dy)
                if start > 0 or stop < rows(target) or not 0 <= y < image.planes:
                    # Noise will replace these, except in the padding, where any pixel will do.
                    copy_rows(image.address, 0, part, target.stride, rows(target), depth)
                if 0 <= y < image.planes:
                    source, first = row(image, y, start + shift), part + start * target.stride
                    copy_rows(source, image.stride, first, target.stride, stop - start, depth)
    for line in range(count):
        size = length(lines[line], image.divisor)
        columns = row(target, 0, line), target.first, min(target.first + target.steps, size)
        _fill_border(target, columns, draws, line, size, told[0])


def pick_patches(operands: Operands, told: Told, lines: Lines) -> None:
    """Do the same for the drawn frames alone."""
    image, draws, picks, target = operands[0], operands[1], operands[2], operands[3]
    height, width, depth, count = told[0].height, told[0].width, image.columns, image.lines
    for index in range(rows(target)):
        x, line = divmod(origin(picks, target, index, image.steps // picks.steps)[0], count)
        size = length(lines[line], image.divisor)
        if x >= size:  # The last frame may reach into the padding.
            for plane in range(target.planes):
                clear(row(target, plane, index), target.columns)
            continue
        for dx in range(max(width // 2 - x, 0), min(width, size - x + width // 2)):
            column = (x + dx - width // 2) * count + line
            for dy in range(height):
                down = dy - height // 2
                top, planes = max(-down, 0), max(target.planes - abs(down), 0)
                source = row(image, top + down, column)
                part = row(target, top, index) + 4 * depth * (dx * height + dy)
                copy_rows(source, image.plane_stride, part, target.plane_stride, planes, depth)
        _fill_border(target, (row(target, 0, index), x, x + 1), draws, line, size, told[0])


@helper
def _fill_border(
    target: Operand, columns: Columns, draws: Operand, line: int, size: int, window: Parameters
) -> None:
    high, wide = window.height, window.width
    half_x, half_y, depth = wide // 2, high // 2, target.columns // (high * wide)
    corner, first, stop = columns
    across = _inside(size, size, half_x)
    for y in range(target.planes):
        edge = y < half_y or y >= target.planes - half_y
        if not edge and half_x <= first and stop <= size - half_x:
            continue
        above = _inside(y, target.planes, half_y)
        here = _inside(y + 1, target.planes, half_y) - above
        inner = above * across + here * _inside(first, size, half_x)
        drawn = depth * ((y * size + first) * high * wide - inner)
        source, stride = row(draws, 0, drawn * target.lines + line), draws.stride * target.lines
        top = depth * max(half_y - y, 0)  # A window's column is inside from here, for `here` rows.
        for x in range(first, stop):
            if not edge and half_x <= x < size - half_x:
                continue
            patch = floats(
                corner + y * target.plane_stride + (x - first) * target.lines * target.stride
            )
            for dx in range(wide):
                kept = depth * here if 0 <= x + dx - half_x < size else 0
                for number in range(depth * high - kept):
                    place = dx * high * depth + (number if number < top else number + kept)
                    patch[place] = floats(source)[0]
                    source += stride


def patches_back(operands: Operands, told: Told, lines: Lines) -> None:
    """Add each window element's derivative to the position that it was taken from."""
    errors, image = operands[0], operands[1]
    height, width, depth, count = told[0].height, told[0].width, image.columns, image.lines
    for line in range(count):
        size = length(lines[line], image.divisor)
        for plane in range(errors.planes):
            for step in range(min(errors.steps, size - errors.first)):
                patch = row(errors, plane, step * count + line)
                for dx in range(width):
                    for dy in range(height):
                        y, x = plane + dy - height // 2, errors.first + step + dx - width // 2
                        if 0 <= x < size and 0 <= y < image.planes:
                            part = patch + 4 * depth * (dx * height + dy)
                            move(part, row(image, y, x * count + line), depth, 1)
