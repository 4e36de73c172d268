"""What may be asked of a float that has been computed with."""

import pytest

from analytic._python_to_rules import reading
from chains import Chain, ChainError

SHARE = 1 - 0.95


def test_the_sign_of_one_difference_is_read():
    def boxes(n):
        def buy(k):
            new = 1 - k / n
            if new > 0:
                yield k + 1, new
            yield k, k / n

        return Chain.explore(0, buy).steps().mean()

    assert reading.read_question(boxes, None)(n=49) == boxes(49)


@pytest.mark.parametrize(
    "function",
    [
        lambda n: Chain.explore(0, lambda k: [(k + 1, 1)], until=lambda k: k / n >= SHARE).steps().mean(),
        lambda n: Chain.explore(0, lambda k: [(k + 1, 1)], until=lambda k: 1 - k / n <= 0.3).steps().mean(),
        lambda n: Chain.explore(0, lambda k: [(k + 1, 1)], until=lambda k: 1 - k / n - 0.3 <= 0).steps().mean(),
    ],
)
def test_no_more_than_the_sign_is_trusted(function):
    with pytest.raises(ChainError, match="rounding of floats"):
        reading.read_question(function, None)
