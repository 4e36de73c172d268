"""The exact solving of small or full blocks, which is left to flint."""

from collections.abc import Sequence

from flint import fmpq_mat, fmpz_mat

from chains._numbers.ratio import Scalar
from chains._solvers.matrix import Matrix


def dense_entries(matrix: Matrix) -> fmpz_mat:
    entries = fmpz_mat(len(matrix), len(matrix))
    for i, entry in enumerate(matrix.diagonal.tolist()):
        entries[i, i] = entry
    for i, j, weight in zip(matrix.rows.tolist(), matrix.columns.tolist(), matrix.weights.tolist(), strict=True):
        entries[i, j] = -weight
    return entries


def solve_dense(entries: fmpz_mat | list[list[Scalar]], right_side: Sequence[Scalar]) -> list[Scalar]:
    return fmpq_mat(entries).solve(fmpq_mat(len(right_side), 1, right_side)).entries()
