import pickle
import shutil

import pytest

from analytic import audit, catalogue, prove
from chains import Rules
from chains._text.output import compile_pdf

load = catalogue.load
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
MEANS = [
    "coupon",
    "glasses",
    "ruin",
    "biased-ruin",
    "heads",
    "song",
    "towers",
    "elevator",
    "socks",
    "ring",
    "alternating",
]
QUESTIONS = {
    **{f"hop {cost}": load("hop").total(cost).mean() for cost in ("matchups", "hops", "seconds")},
    **{name: load(name).steps().mean() for name in (*MEANS, "cherry")},
    "coupon variance": load("coupon").steps().variance(),
    "ruin win": load("ruin").probability("win"),
    "ruin given a win": load("ruin").given("win").steps().mean(),
    "biased ruin win": load("biased-ruin").probability("win"),
    "mossel": load("mossel").given("all_even").steps().mean(),
    "tennis": load("tennis").probability("hold"),
}


def assert_fits_the_page(latex):
    pdf, log = compile_pdf(latex)
    assert pdf.startswith(b"%PDF")
    assert "Overfull" not in log


@needs_tex
@pytest.mark.parametrize("name", QUESTIONS)
def test_catalogue_proofs_compile(name):
    assert_fits_the_page(prove(QUESTIONS[name], seconds=300).latex())


@needs_tex
def test_an_audit_compiles():
    assert_fits_the_page(audit(load("coupon"), load("chutes")).latex())


def test_the_hop_proof_reads_as_the_firefly_argument():
    page = " ".join(repr(pickle.loads(pickle.dumps(prove(QUESTIONS["hop matchups"])))).split())
    for phrase in ("spreads itself evenly", "comes from 2*z or 2*z + 1", "same share: v(z) * r(z) = 1", "z3"):
        assert phrase in page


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
    assert r"g(\mathit{coins\_left})" in odd_proof.latex()


@needs_tex
def test_a_fragment_can_be_input_twice(odd_proof):
    fragment = odd_proof.latex(standalone=False)
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,amsmath,amssymb,graphicx}"
    assert_fits_the_page(preamble + r"\begin{document}" + fragment * 2 + r"\end{document}")
