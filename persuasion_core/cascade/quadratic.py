"""The small quadratic programme inside each Newton step and inside the pooled fit."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.jit import kernel

Floats = NDArray[np.float64]
DAMPING = 1e-9


@kernel
def solve_step(table: Floats, size: int, state: Floats) -> None:
    """Minimise ½dᵀHd + gᵀd subject to x + d ≥ 0, by an active set and Gauss-Jordan exchanges.

    `table[:size]` holds H and then g as one more column, and is overwritten. `state[0]` holds x, and d goes
    to `state[1]`; two more rows are scratch. H is damped, because columns can be equal.
    """
    for j in range(size):
        table[j, j] *= 1.0 + DAMPING
        state[1, j] = 0.0
        state[2, j] = 0.0  # 1 where the variable is free to move
    started = 0
    for _ in range(8 * size):
        while started < size and state[0, started] == 0.0:
            started += 1
        pivot = started
        started += 1
        if pivot >= size:
            pivot, reach, pull = -1, 1.0, -1e-9
            for j in range(size):
                target = table[j, size]  # the best step if free, or else the multiplier
                for k in range(size):
                    target -= table[j, k] * state[0, k] * (1.0 - state[2, k])
                state[3, j] = target
                room, move = state[0, j] + state[1, j], state[1, j] - target
                if state[2, j] == 1.0 and move > 0.0 and room < reach * move:
                    pivot, reach = j, room / move
            blocked = pivot >= 0
            for j in range(size):
                if state[2, j] == 1.0:
                    state[1, j] += reach * (state[3, j] - state[1, j])
                elif not blocked and state[3, j] < pull:
                    pivot, pull = j, state[3, j]
            if pivot < 0:
                return
            state[1, pivot] = -state[0, pivot]
        state[2, pivot] = 1.0 - state[2, pivot]
        inverse = 1.0 / table[pivot, pivot]
        table[pivot, pivot] = -1.0
        for k in range(size + 1):
            table[pivot, k] *= -inverse
        for j in range(size):
            if j != pivot:
                factor = table[j, pivot]
                table[j, pivot] = 0.0
                for k in range(size + 1):
                    table[j, k] += factor * table[pivot, k]
