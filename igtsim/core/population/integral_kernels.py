"""Shares a person's particles between the populations of each block, compiled. Each lane is a population."""

import numpy as np

from igtsim.arrays import Singles
from igtsim.jit import compiled
from igtsim.jit.unrolled import Size
from igtsim.jit.vectors import TILE, decay, full_tile, highest, if_less, larger, load_tile, store, total


@compiled
def share(
    size: Size, z: Singles, weights: Singles, centres: Singles, roots: Singles, levels: Singles, luck: Singles
) -> Singles:
    """Each particle's weight is split in proportion to the populations' densities there. Returns, by block and
    population: the sum of its parts, the sum of their squares, and one particle that is picked in proportion to them.

    `weights` and the uniform `luck` are by particle, block and population, and so is `z`, for each independent row
    and parameter. The rest are by block and tile of populations, and end with the lane. `centres` are by row and
    parameter, `roots` whiten the first row and then the others, and `levels` are added to the log densities.
    """
    rows, d, (count, blocks, populations) = len(z), len(size), weights.shape
    found, parts = np.zeros((4, blocks, populations), np.float32), np.empty(populations, np.float32)
    point, gaps = np.empty((rows, d), np.float32), np.empty((d, TILE), np.float32)
    for block in range(blocks):
        own_centres, own_roots = centres[block], roots[block]
        for t in range(populations):
            found[3, block, t] = t * 0.6180339887498949 % 1  # so that populations do not all pick the same particle
        for p in range(count * populations):
            turn, owner = np.uint32(p) // np.uint32(populations), np.uint32(p) % np.uint32(populations)
            if not weights[turn, block, owner] > 0:
                continue
            for row in range(rows):
                for i in range(d):
                    point[row, i] = z[row, i, turn, block, owner]
            top = full_tile(-3e38)
            for tile in range(populations // TILE):
                squares = full_tile(0.0)
                for row in range(rows):
                    kind = min(row, 1)
                    for i in range(d):
                        gap = point[row, i] - load_tile(own_centres, tile, row, i)
                        store(gap, gaps, i)
                        white = gap * load_tile(own_roots, tile, kind, i, i)
                        for j in range(i):
                            white += load_tile(gaps, j) * load_tile(own_roots, tile, kind, i, j)
                        squares += white * white
                level = load_tile(levels, block, tile) - 0.5 * squares
                store(level, parts, tile * TILE)
                top = larger(level, top)
            peak, sums = highest(top), full_tile(0.0)
            for first in range(0, populations, TILE):
                part = decay(load_tile(parts, first) - peak)
                store(part, parts, first)
                sums += part
            factor, shift = weights[turn, block, owner] / total(sums), luck[turn, block, owner]
            for first in range(0, populations, TILE):
                part = load_tile(parts, first) * factor
                so_far, chance = load_tile(found, 0, block, first) + part, load_tile(found, 3, block, first) + shift
                store(so_far, found, 0, block, first)
                store(load_tile(found, 1, block, first) + part * part, found, 1, block, first)
                chance = if_less(chance, 1.0, chance, chance - 1.0)
                store(if_less(chance * so_far, part, p, load_tile(found, 2, block, first)), found, 2, block, first)
    return found
