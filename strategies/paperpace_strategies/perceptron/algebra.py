"""The trainers' linear algebra.

BLAS would do, but its sums depend on its number of threads, which a library cannot reliably set.
"""

import numpy as np

from paperpace_strategies.compiled import kernel, summing_kernel
from paperpace_strategies.features.samples import Floats

_PANEL = 2048  # This many columns at a time stay in the cache.


@kernel
def add_multiple(totals: Floats, factor: float, values: Floats) -> None:
    for i in range(len(totals)):
        totals[i] += factor * values[i]


@summing_kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@summing_kernel
def gram(rows: Floats) -> Floats:
    """Give rows·rowsᵀ in the upper triangle, four rows by two at a time to spare loads."""
    size, last = len(rows), len(rows) - 1
    products = np.zeros((size + 3, size + 1))
    for start in range(0, rows.shape[1], _PANEL):
        panel = slice(start, start + _PANEL)
        for i in range(0, size, 4):
            a, b = rows[i, panel], rows[min(i + 1, last), panel]
            c, d = rows[min(i + 2, last), panel], rows[min(i + 3, last), panel]
            for j in range(i, size, 2):
                u, v = rows[j, panel], rows[min(j + 1, last), panel]
                au = bu = cu = du = av = bv = cv = dv = 0.0
                for n in range(len(a)):
                    au, av = au + a[n] * u[n], av + a[n] * v[n]
                    bu, bv = bu + b[n] * u[n], bv + b[n] * v[n]
                    cu, cv = cu + c[n] * u[n], cv + c[n] * v[n]
                    du, dv = du + d[n] * u[n], dv + d[n] * v[n]
                for k, (by_u, by_v) in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
                    products[i + k, j] += by_u
                    products[i + k, j + 1] += by_v
    return products[:size, :size].copy()


@kernel
def factorise(matrix: Floats, ridge: float) -> Floats:
    """Cholesky: U with UᵀU = matrix + ridge·I, both as upper triangles. NaN if there is none."""
    upper = matrix.copy()
    for k in range(len(upper)):
        row = upper[k, k:]
        row[0] += ridge
        for i in range(0, k - 3, 4):  # Four rows to a pass, since the passes are short.
            a, b, c, d = upper[i, k:], upper[i + 1, k:], upper[i + 2, k:], upper[i + 3, k:]
            a0, b0, c0, d0 = a[0], b[0], c[0], d[0]
            for j in range(len(row)):
                row[j] -= a0 * a[j] + b0 * b[j] + c0 * c[j] + d0 * d[j]
        for i in range(k - k % 4, k):
            add_multiple(row, -upper[i, k], upper[i, k:])
        scale = 1 / np.sqrt(row[0])
        for j in range(len(row)):
            row[j] *= scale
    return upper


@kernel
def solve(upper: Floats, right: Floats) -> Floats:
    """Give x with UᵀUx = right."""
    x = right.copy()
    for k in range(len(x)):
        x[k] /= upper[k, k]
        add_multiple(x[k + 1 :], -x[k], upper[k, k + 1 :])
    for k in range(len(x) - 1, -1, -1):
        x[k] /= upper[k, k]
        add_multiple(x[:k], -x[k], upper[:k, k])
    return x
