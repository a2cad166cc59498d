"""The maximiser's small algebra, compiled: in numpy it would take longer than the likelihood.

A place is a point in the search's own coordinates, and places have a row each. Points of the cube have a column each,
as a target wants them. A climber is a matrix, whose rows are named below.
"""

import math

import numpy as np

from igtsim.arrays import Floats
from igtsim.jit import compiled, inlined

_EDGE = 1e-13  # a face is reached to within this, since a user's model may be undefined on the face itself
_SQUEEZE = 0.85  # how much of the line goes to the faces' neighbourhoods: from 0, where it is only bent, to under 1
_TOP = 2 * _SQUEEZE / (1 + _SQUEEZE**2)
_LOWEST = -1e100  # stands for minus infinity in differences
_APART = 0.16  # the least distance between starts
_FIRST_PROBE, _SHORTEST_PROBE, _LONGEST_PROBE = 0.002, 1e-6, 0.01
# Each step tries Newton's move at several lengths, then moves that go no further than a radius along any axis.
_LENGTHS = np.array([4.0, 2.0, 1.0, 0.5, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0])
_RADII = np.array([0.2, 0.2, 0.64, 0.64, 0.2, 0.1, 0.045, 0.02, 0.01, 0.0045, 0.0013, 0.0002])
_TRIES = len(_RADII)
_SWEEPS, _UNTWISTED = 6, 1e-3  # of Jacobi's rotations, which leave alone a pair with a smaller squared correlation

_SETTLED = 0.1  # a climber that gains less on its faces is let off them

# Its place, its height, the length of its probes along each of its axes, 1 where it is held on a face, the places that
# it tries next, and its axes. The axis of a face that holds it has no length.
_PLACE, _HEIGHT, _PROBES, _HELD, _TRIED = range(5)
_AXES = _TRIED + _TRIES


@inlined
def _folded(place: float) -> float:
    return abs(place - 2 * np.rint(place / 2))


@inlined
def _bent(x: float) -> float:
    return x * x * (3 - 2 * x)


@inlined
def _to_cube(place: float) -> float:
    y = _SQUEEZE * (2 * _bent(_folded(place)) - 1)
    return 0.5 + (1 - 2 * _EDGE) / _TOP * y / (1 + y * y)


@inlined
def _to_place(point: float) -> float:
    side = (2 * min(max(point, 0.0), 1.0) - 1) * _TOP
    y = side / (1 + math.sqrt(1 - side * side)) / _SQUEEZE
    return 0.5 + math.sin(math.asin(min(max(y, -1.0), 1.0)) / 3)


@inlined
def _squared_distance(first: Floats, second: Floats) -> float:
    """The mean over the axes."""
    total = 0.0
    for i in range(len(first)):
        total += (_folded(first[i]) - _folded(second[i])) ** 2
    return total / len(first)


@inlined
def _take_highest(heights: Floats) -> int:
    """Its number, having struck it out with NaN; −1 if none is left."""
    highest = -1
    for n in range(len(heights)):
        if heights[n] >= -math.inf and (highest < 0 or heights[n] > heights[highest]):
            highest = n
    heights[highest] = math.nan
    return highest


@compiled
def scout(draws: Floats, best: Floats, luck: Floats) -> Floats:
    """Possible starts: the best point, draws as they are, draws moved towards faces, and points from anywhere."""
    dimension, count, _ = luck.shape
    points = np.empty((dimension, count))
    for i in range(dimension):
        for n in range(count):
            moved = 1.0 if draws.shape[1] == 0 or n % 4 == 3 else n % 4 / dimension
            if luck[i, n, 0] < moved:
                points[i, n] = _EDGE + (1 - 2 * _EDGE) * _bent(_bent(luck[i, n, 1]))
            else:
                points[i, n] = draws[i, n * draws.shape[1] // count]
        points[i, 0] = best[i]
    return points


@compiled
def spread_out(points: Floats, heights: Floats, count: int, starts: Floats) -> Floats:
    """Climbers on the highest points that have no higher one near them, and on the starts, held on their faces."""
    dimension = len(points)
    climbers, found = np.zeros((count + starts.shape[1], _AXES + dimension, dimension)), 0
    places = np.empty((len(heights), dimension))
    for rank in range(len(heights)):
        n = _take_highest(heights)
        if n < 0 or found == count:
            break
        for i in range(dimension):
            places[rank, i] = _to_place(points[i, n])
        higher = 0
        while higher < rank and _squared_distance(places[rank], places[higher]) > _APART**2:
            higher += 1
        if higher == rank:
            for i in range(dimension):
                climbers[found, _PLACE, i], climbers[found, _PROBES, i] = places[rank, i], _FIRST_PROBE
                climbers[found, _HEIGHT, i], climbers[found, _AXES + i, i] = -math.inf, 1.0
            found += 1
    for n in range(starts.shape[1]):
        for i in range(dimension):
            held = 0.0 if 0 < starts[i, n] < 1 else 1.0
            climbers[found, _PLACE, i], climbers[found, _PROBES, i] = _to_place(starts[i, n]), _FIRST_PROBE
            climbers[found, _HEIGHT, i], climbers[found, _AXES + i, i] = -math.inf, 1 - held
            climbers[found, _HELD, i] = held
        found += 1
    return climbers[:found]


@compiled
def stencils(climbers: Floats) -> Floats:
    """For each climber: its own point, a probe each way on each of its axes, and one on each pair of axes."""
    count, _, dimension = climbers.shape
    size = (dimension + 1) * (dimension + 2) // 2
    points = np.empty((dimension, count * size))
    for i in range(dimension):
        row = points[i]
        for n in range(count):
            first, pair, place = n * size, n * size + 1 + 2 * dimension, climbers[n, _PLACE, i]
            row[first] = place
            for k in range(dimension):
                probe = climbers[n, _PROBES, k] * climbers[n, _AXES + k, i]
                row[first + 1 + k], row[first + 1 + dimension + k] = place + probe, place - probe
                for j in range(k):
                    row[pair] = row[first + 1 + j] + probe
                    pair += 1
        for n in range(len(row)):
            row[n] = _to_cube(row[n])
    return points


@inlined
def _differentiate(climber: Floats, heights: Floats, slopes: Floats, bends: Floats) -> None:
    """The gradient and the Hessian along a climber's axes, from the heights on its stencil."""
    dimension = len(slopes)
    here, pair = heights[0], 1 + 2 * dimension
    for k in range(dimension):
        up, down, probe = heights[1 + k] - here, heights[1 + dimension + k] - here, climber[_PROBES, k]
        slopes[k], bends[k, k] = (up - down) / (2 * probe), (up + down) / (probe * probe)
        for j in range(k):
            bends[k, j] = bends[j, k] = (heights[pair] - heights[1 + j] - up) / (probe * climber[_PROBES, j])
            pair += 1


@inlined
def _turn_axes(climber: Floats, slopes: Floats, bends: Floats) -> None:
    """Jacobi's rotations make the axes the Hessian's eigenvectors. Those of the last step are nearly so already."""
    dimension = len(slopes)
    for _ in range(_SWEEPS):
        turned = False
        for k in range(dimension):
            for j in range(k):
                twist, first, second = bends[j, k], bends[j, j], bends[k, k]
                if not twist * twist > _UNTWISTED * abs(first * second):
                    continue
                turned, half = True, (second - first) / 2
                tangent = twist / (half + math.copysign(math.sqrt(half * half + twist * twist), half))
                cos = 1 / math.sqrt(1 + tangent * tangent)
                sin = tangent * cos
                slopes[j], slopes[k] = cos * slopes[j] - sin * slopes[k], sin * slopes[j] + cos * slopes[k]
                for i in range(dimension):
                    a, b = climber[_AXES + j, i], climber[_AXES + k, i]
                    climber[_AXES + j, i], climber[_AXES + k, i] = cos * a - sin * b, sin * a + cos * b
                    a, b = bends[i, j], bends[i, k]
                    bends[i, j], bends[i, k] = cos * a - sin * b, sin * a + cos * b
                for i in range(dimension):
                    bends[j, i], bends[k, i] = bends[i, j], bends[i, k]
                bends[j, j], bends[k, k] = first - tangent * twist, second + tangent * twist
                bends[j, k] = bends[k, j] = 0.0
        if not turned:
            return


@compiled
def newton_steps(climbers: Floats, heights: Floats, drop: float) -> Floats:
    """The points that each climber tries next, given the heights on `stencils`. Its next probes fall by `drop`."""
    count, _, dimension = climbers.shape
    size, points = len(heights) // count, np.empty((dimension, count * _TRIES))
    slopes, bends, moves = np.empty(dimension), np.empty((dimension, dimension)), np.empty((dimension, _TRIES))
    for n in range(len(heights)):
        heights[n] = heights[n] if heights[n] > _LOWEST else _LOWEST
    for n in range(count):
        climber = climbers[n]
        climber[_HEIGHT, 0] = heights[n * size]
        _differentiate(climber, heights[n * size : (n + 1) * size], slopes, bends)
        _turn_axes(climber, slopes, bends)
        for k in range(dimension):
            climber[_PROBES, k] = max(min(math.sqrt(2 * drop / abs(bends[k, k])), _LONGEST_PROBE), _SHORTEST_PROBE)
            # Where the ground curves upwards there is no peak to aim at, so the move is as long as is allowed.
            reach = abs(slopes[k] / bends[k, k]) if bends[k, k] < 0 else math.inf
            for t in range(_TRIES):
                moves[k, t] = math.copysign(_LENGTHS[t] * min(reach, _RADII[t]), slopes[k])
        for t in range(_TRIES):
            for i in range(dimension):
                place = climber[_PLACE, i]
                for k in range(dimension):
                    place += moves[k, t] * climber[_AXES + k, i]
                climber[_TRIED + t, i], points[i, n * _TRIES + t] = place, _to_cube(place)
    return points


@compiled
def advance(
    climbers: Floats, heights: Floats, leader: Floats, tolerance: float, patience: float, near: float, hold: bool
) -> tuple[Floats, Floats]:
    """Moves each climber to its best try. Drops those that have stopped, cannot catch up, or are near a higher one.

    Returns the rest, and their `stencils`. `leader` becomes the highest climber that there has been. Unless `hold`,
    faces let go of their climbers.
    """
    count, rows, dimension = climbers.shape
    before, reached = np.empty(count), np.empty(count)
    for n in range(count):
        before[n] = climbers[n, _HEIGHT, 0]
        for t in range(_TRIES):
            if heights[n * _TRIES + t] > climbers[n, _HEIGHT, 0]:
                climbers[n, _HEIGHT, 0] = heights[n * _TRIES + t]
                for i in range(dimension):
                    climbers[n, _PLACE, i] = climbers[n, _TRIED + t, i]
        reached[n] = climbers[n, _HEIGHT, 0]
    kept, found = np.empty((count, rows, dimension)), 0
    for _ in range(count):
        n = _take_highest(reached)
        place, gain = climbers[n, _PLACE], climbers[n, _HEIGHT, 0] - before[n]
        behind = leader[_HEIGHT, 0] - climbers[n, _HEIGHT, 0]
        freed = (gain < _SETTLED or not hold) and _let_go(climbers[n])
        if behind < 0:
            _copy(climbers[n], leader)
        alone = behind < 0 or _squared_distance(place, leader[_PLACE]) > near**2
        for other in range(found):
            alone &= _squared_distance(place, kept[other, _PLACE]) > near**2
        gain = max(gain, _SETTLED) if freed else gain
        if alone and gain > tolerance and gain * patience >= behind:
            _copy(climbers[n], kept[found])
            found += 1
    return kept[:found], stencils(kept[:found])


@inlined
def _let_go(climber: Floats) -> bool:
    """Whether it was held."""
    was = False
    for i in range(climber.shape[1]):
        if climber[_HELD, i]:
            was, climber[_HELD, i], climber[_AXES + i, i] = True, 0.0, 1.0
    return was


@inlined
def _copy(climber: Floats, to: Floats) -> None:
    for row in range(len(climber)):
        for i in range(climber.shape[1]):
            to[row, i] = climber[row, i]


def anew(climber: Floats, shortening: float) -> Floats:
    """The climber on its own, with shorter probes and its height forgotten."""
    again = climber.copy()
    again[_HEIGHT] = -math.inf
    again[_PROBES] *= shortening
    return again[None]
