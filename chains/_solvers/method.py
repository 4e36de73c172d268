"""The names of the methods that solve a system A x = b. A fraction is called short if it has few digits, else long."""

from enum import Enum, auto


class Method(Enum):
    """A method finds either all of x, or only one combination start . x. It may give up, but never errs."""

    QUOTIENT = auto()
    """Merge symmetric unknowns, and solve the smaller system. It gives up if too few merge."""
    MACHINE_LAYERS = auto()
    """Solve an acyclic system a layer at a time in machine integers. It gives up as soon as the values prove long."""
    LAYERS = auto()
    """Find start . x a layer at a time, keeping only the values still needed. It gives up if b is large."""
    VISITS = auto()
    """Find start . x by solving the transposed system for the expected visits, and multiplying those by b."""
    ROUNDED_VISITS = auto()
    """Find those visits by rounding one float solution. It gives up if they are long."""
    TRIDIAGONAL = auto()
    """Find one unknown of a tridiagonal system by a product tree."""
    TRIANGULAR_BAND = auto()
    """Find one unknown of an acyclic banded system by a product tree."""
    CYCLIC_REDUCTION = auto()
    """Find start . x in a banded system by eliminating every second slice, over and over."""
    PENCIL = auto()
    """Find start . x by a characteristic polynomial. It gives up unless the entries are linear in one symbol."""
    FACTORED = auto()
    """Substitute backwards through small components, keeping denominators with symbols in factors."""
    COMPONENTS = auto()
    """Substitute backwards through the strongly connected components, each of which is one block."""
    ONE_BLOCK = auto()
    """Solve the whole system as one block, by whichever of the last eight methods suits it."""
    SHORT_VALUES = auto()
    """Do as one of those two does, but give up as soon as the values prove long."""
    FEEDBACK_SET = auto()
    """Reduce the system to a feedback vertex set, through which every cycle passes."""
    DENSE = auto()
    """Call flint's dense solver."""
    REFINEMENT = auto()
    """Refine float solutions until fractions can be read off. It picks one of the next three, and gives up with it."""
    SPARSE_LU = auto()
    """Refine with a sparse LU factorisation."""
    DENSE_CORE = auto()
    """Refine with the inverse of the dense core that is left when the sparse rows are eliminated."""
    BICGSTAB = auto()
    """Refine with the biconjugate gradient stabilised iteration."""
    METASTABLE = auto()
    """Set aside the few states that make the system ill-conditioned, and solve the rest by refinement."""
    ELIMINATION = auto()
    """Do sparse Gaussian elimination in exact arithmetic."""


class MethodFailed(Exception):
    """The method that was forced does not suit the system or the question, or has given up."""
