import pickle
import re
import shutil
from functools import cache
from itertools import product
from pathlib import Path
from unittest import mock

import pytest
import sympy
from flint import fmpq

from analytic import audit, catalogue, prove
from analytic._proof_text import sheet
from analytic._proof_text.samples import confirm
from chains import Rules
from chains._documents.output import compile_pdf
from chains._expressions.evaluate import value_at
from chains._expressions.parser import parse_expression

load = catalogue.load
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def mean(name):
    return load(name).steps().mean()


RATIO = "((1 - p)/p)"
THEOREMS = {
    "match-ups": (load("hop").total("matchups").mean(), "2*N - 1"),
    "hops": (load("hop").total("hops").mean(), "(N^2 + N + 2)/2"),
    "seconds": (load("hop").total("seconds").mean(), "(N^2 + 7*N - 1)/2"),
    "coupon": (mean("coupon"), "n*H(n)"),
    "coupon variance": (load("coupon").steps().variance(), "n^2*H(n, 2) - n*H(n)"),
    "glasses": (mean("glasses"), "2^(n - 1)*sum(1/C(n - 1, k), k, 0, n - 1)"),
    "ruin": (mean("ruin"), "k*(n - k)"),
    "ruin won": (load("ruin").probability("win"), "k/n"),
    "ruin given a win": (load("ruin").given("win").steps().mean(), "(n^2 - k^2)/3"),
    "biased ruin won": (
        load("biased-ruin").probability("win"),
        f"k/n if p == 1/2 else (1 - {RATIO}^k)/(1 - {RATIO}^n)",
    ),
    "biased ruin": (
        mean("biased-ruin"),
        f"k*(n - k) if p == 1/2 else (k - n*(1 - {RATIO}^k)/(1 - {RATIO}^n))/(1 - 2*p)",
    ),
    "heads": (mean("heads"), "2^(n + 1) - 2"),
    "song": (mean("song"), "((1 - f)^(-n) - 1)/f"),
    "towers": (mean("towers"), "3*a*b*c/(a + b + c)"),
    "elevator": (mean("elevator"), "H(n - 1)"),
    "socks": (mean("socks"), "4^n/C(2*n, n)"),
    "ring": (mean("ring"), "n*(n - 1)/2"),
    "alternating": (mean("alternating"), "(2^(n + 2) - 3 - (-1)^n)/3"),
    "cherry": (mean("cherry"), "494813746/31313403"),
    "mossel": (load("mossel").given("all_even").steps().mean(), "3/2"),
    "tennis": (load("tennis").probability("hold"), "p^4*(15 - 34*p + 28*p^2 - 8*p^3)/(1 - 2*p + 2*p^2)"),
}


@cache
def proof_of(name):
    return prove(THEOREMS[name][0], seconds=300)


@pytest.fixture(scope="module", params=THEOREMS)
def theorem(request):
    question, reference = THEOREMS[request.param]
    return question, proof_of(request.param), parse_expression(reference, question.rules.parameters)


def test_the_catalogue_is_proved(theorem):
    question, proof, reference = theorem
    assert proof.formula.status == "proved" and proof.short_form is None
    assert str(proof.formula).count("sum(") == reference.has(sympy.Sum)
    kinds = question.rules.parameters
    choices = [(fmpq(1, 3), fmpq(1, 2)) if kind == "real" else (1, 2, 5, 17, 150) for kind in kinds.values()]
    places = [dict(zip(kinds, values, strict=True)) for values in product(*choices)]
    admitted = [at for at in places if value_at(question.rules._symbolic.assume, at)]
    assert admitted and all(proof.formula(**at) == value_at(reference, at) for at in admitted)


def assert_fits_the_page(latex):
    pdf, log = compile_pdf(latex.replace(r"\resizebox", r"\typeout{Shrunk}\resizebox"))
    assert pdf.startswith(b"%PDF")
    assert "Overfull" not in log and "Shrunk" not in log


@cache
def document(proof):
    def evaluated(*arguments):
        assert confirm(*arguments), "an equation had no value at any sample point"

    with mock.patch.object(sheet, "confirm", evaluated):
        return proof._document()


@needs_tex
def test_catalogue_proofs_compile():
    first, *rest = (document(proof_of(name)) for name in THEOREMS)
    head, end, _ = first.latex().rpartition(r"\end{document}")
    assert_fits_the_page(head + "".join(page.latex(standalone=False) for page in rest) + end)


SAID = {
    "biased ruin won": ["Let c be the number of coins", "where rho == (1 - p)/p", "u(c) = A + B * rho^c"],
    "ruin given a win": ["Trying a polynomial of degree 3", "A = 0 and B = n/3"],
    "glasses": ["birth-and-death", "binomial theorem", "(S(n + 1) - 1) + (S(n + 1) - 1)"],
    "socks": ["tail-sum formula", "by Pascal's rule", "S(n + 1) = 4 * S(n)", "Stirling's formula", "sqrt(pi*n)"],
    "heads": ["renewal argument", "t(r + 1) + 2 = 2 * (t(r) + 2)"],
    "elevator": ["h(L) = h(L - 1) + 1/(L - 1)"],
    "towers": ["The product x*y*z is 0 at the end", "x + y + z never changes"],
    "tennis": ["in terms of that from (2, 2)", "u(2, 2) = p^2 + 2*p*(1 - p) * u(2, 2)", "L == 2 1 3 6 4"],
    "seconds": [
        "number of seconds is (N^2 + 7*N - 1)/2.",
        "as the first does from 2*N - z",
        "(N/2 + 2) + (N/2 + 2) + 0 = N + 4",
        "2/3 * 3/2 * (2*N - 1) = 2*N - 1",
        "3/2 * (2*N - 1) + (N^2 + N + 2)/2",
        "if N == 8 then the answer is 119/2 = 59.5",
    ],
}


@pytest.mark.parametrize("name", THEOREMS)
def test_a_page_explains_itself(name):
    page = " ".join(document(proof_of(name)).text().split())
    assert not any(phrase in page for phrase in ("as one checks", "reduces to", "Dummy", "#"))
    assert "Throughout" not in page.partition("Theorem.")[2]
    assert [phrase for phrase in SAID.get(name, ()) if phrase not in page] == []


def test_only_the_sheet_makes_displays():
    sources = Path(sheet.__file__).parent.rglob("*.py")
    makers = {path.stem for path in sources if re.search(r"(?<![\w.])(?<!def )[Ee]quation\(", path.read_text("utf-8"))}
    assert makers == {"sheet", "long_formulas"}


@needs_tex
def test_an_audit_compiles():
    assert "Overfull" not in compile_pdf(audit(load("coupon"), load("chutes")).latex())[1]


def test_the_hop_proof_reads_as_the_firefly_argument():
    page = " ".join(repr(pickle.loads(pickle.dumps(proof_of("match-ups")))).split())
    for phrase in ("visited equally often", "only if y is 2*z or 2*z + 1", "same share: v(z) * r(z) = 1"):
        assert phrase in page


def test_a_sum_over_moves_is_removed_and_the_rank_really_falls():
    jump = {"for_each": {"j": "k + 1 .. n"}, "to": {"k": "j"}, "probability": "1/(n - k)"}
    frog = Rules(parameters={"n": "integer"}, start={"k": 0}, until="k == n", moves=[jump])
    page = " ".join(repr(prove(frog.steps())).split())
    assert "h(k) = h(k + 1) + 1/(n - k)" in page and "Every move raises k, so the game ends" in page


@pytest.fixture(scope="module")
def odd_proof():
    cost = "100% & $more$ \\input{x}"
    rules = Rules(
        title="<b>#1</b> {puzzle}_^~",
        parameters={"h": "integer"},
        start={"coins_left": "h"},
        until="coins_left == 0",
        moves=[{"to": {"coins_left": "coins_left - 1"}, "probability": 1, "costs": {cost: 2}}],
    )
    return prove(rules.total(cost).mean())


def test_names_stay_text_and_are_not_reused(odd_proof):
    assert "<b>" not in odd_proof.markdown()
    assert r"\input" not in odd_proof.latex()
    assert "exactly $h$ steps" in odd_proof.latex() and r"coins\_left" in odd_proof.latex()


@needs_tex
def test_a_fragment_can_be_input_twice(odd_proof):
    fragment = odd_proof.latex(standalone=False)
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,amsmath,amssymb,graphicx}"
    assert_fits_the_page(preamble + r"\begin{document}" + fragment * 2 + r"\end{document}")
