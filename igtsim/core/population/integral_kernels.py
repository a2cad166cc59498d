"""Shares a person's particles between the populations of each block, compiled. Each lane is a population."""

import numpy as np

from igtsim.arrays import Singles
from igtsim.jit import compiled
from igtsim.jit.unrolled import Size
from igtsim.jit.vectors import TILE, decay, full_tile, highest, if_less, larger, load_tile, store, tiles, total


@compiled
def share(size: Size, z: Singles, weights: Singles, luck: Singles, *tiled: Singles) -> Singles:
    """Each particle's weight is split in proportion to the populations' densities there. Returns, by block and
    population: the sum of its parts, the sum of their squares, and one particle that is picked in proportion to them.

    `weights` and the uniform `luck` are by particle, block and source, and so is `z`, for each independent row and
    parameter. The `tiled` arrays are by block and tile of populations, and end with the lane: the centres, by row and
    parameter; roots that whiten the first row and then the others; levels that are added to the log densities; and
    the copies of each among the sources.
    """
    (centres, roots, levels, copies), (count, blocks, sources) = tiled, weights.shape
    rows, d, populations = len(z), len(size), levels[0].size
    found, parts = tiles(4 * blocks * populations // TILE).reshape(4, blocks, -1), tiles(populations // TILE)
    point = np.empty((rows, d), np.float32)
    turns = tiles(populations // TILE * rows * d * (d + 3) // 2).reshape(populations // TILE, -1, TILE)
    for block in range(blocks):
        for tile in range(len(turns)):
            place = 0
            for row in range(rows):
                for i in range(d):
                    shift = full_tile(0.0)
                    for j in range(i + 1):
                        store(load_tile(roots, block, tile, min(row, 1), i, j), turns, tile, place + 1 + j)
                        shift -= load_tile(turns, tile, place + 1 + j) * load_tile(centres, block, tile, row, j)
                    store(shift, turns, tile, place)
                    place += i + 2
        for t in range(populations):
            found[0, block, t] = found[1, block, t] = found[2, block, t] = 0.0
            found[3, block, t] = t * 0.6180339887498949 % 1  # so that populations do not all pick the same particle
        for p in range(count * sources):
            turn, owner = np.uint32(p) // np.uint32(sources), np.uint32(p) % np.uint32(sources)
            if not weights[turn, block, owner] > 0:
                continue
            for row in range(rows):
                for i in range(d):
                    point[row, i] = z[row, i, turn, block, owner]
            top = full_tile(-3e38)
            for tile in range(populations // TILE):
                squares, place = full_tile(0.0), 0
                for row in range(rows):
                    for i in range(d):
                        white = load_tile(turns, tile, place)
                        for j in range(i + 1):
                            white += point[row, j] * load_tile(turns, tile, place + 1 + j)
                        place += i + 2
                        squares += white * white
                level = load_tile(levels, block, tile) - 0.5 * squares
                store(level, parts, tile * TILE)
                top = larger(level, top)
            peak, sums = highest(top), full_tile(0.0)
            for first in range(0, populations, TILE):
                part = decay(load_tile(parts, first) - peak)
                store(part, parts, first)
                sums += part * load_tile(copies, block, first // TILE)
            factor, shift = weights[turn, block, owner] / total(sums), luck[turn, block, owner]
            for first in range(0, populations, TILE):
                part = load_tile(parts, first) * factor
                so_far, chance = load_tile(found, 0, block, first) + part, load_tile(found, 3, block, first) + shift
                store(so_far, found, 0, block, first)
                store(load_tile(found, 1, block, first) + part * part, found, 1, block, first)
                chance = if_less(chance, 1.0, chance, chance - 1.0)
                store(if_less(chance * so_far, part, p, load_tile(found, 2, block, first)), found, 2, block, first)
    return found
