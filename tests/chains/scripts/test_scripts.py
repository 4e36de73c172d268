"""Scripts in many styles, held to values worked out by hand and to real runs of themselves."""

# ruff: noqa: E501
import json
import math
import random
import re

import numpy as np
import pytest
import sympy
from sympy import Rational

from analytic import check, derive, prove
from analytic._command import main
from chains import ChainError, estimates, exactly, load_ipython_extension

PRELUDE = """import random, math, statistics
import numpy as np
from collections import Counter, defaultdict
n = 2000
def die(): return random.randint(1, 6)
def wait():
    rolls = 1
    while die() != 6:
        rolls += 1
    return rolls
"""
STYLES = {
    "ratio of totals": (
        "a = b = 0\nfor _ in range(n):\n d = die()\n a += d == 6\n b += d > 3\nprint(a / b, a)",
        "1/3 1000/3",
    ),
    "summaries": (
        "xs = [wait() for _ in range(n)]\nm = sum(xs) / len(xs)\n"
        "print(m, np.median(xs), sum((x - m) ** 2 for x in xs) / n, xs.count(1) / n, min(xs), np.mean(np.array(xs) > 2))",
        "6 4 30 1/6 1 25/36",
    ),
    "loop over results": (
        "xs = []\nfor i in range(n): xs.append(wait())\nc = 0\nfor x in xs:\n if x <= 2: c += 1\nprint(c / n)",
        "11/36",
    ),
    "endless tally": (
        "h = {}\nfor i in range(n):\n w = wait()\n if w in h: h[w] += 1\n else: h[w] = 1\n"
        "print(h[2] / n, sum(k * v for k, v in h.items()) / sum(h.values()))",
        "5/36 6",
    ),
    "several tallies a trial": (
        "h = defaultdict(int)\nfor i in range(n):\n for j in range(3): h[die() % 2] += 1\nprint(h[0] / n)",
        "3/2",
    ),
    "only some games": (
        "t = w = 0\nfor i in range(n):\n r = wait()\n if die() > 4:\n  t += r\n  w += 1\nprint('%.2f' % (t / w))",
        "6",
    ),
    "while": ("i = s = 0\nwhile i < n:\n s += die()\n i += 1\nprint(f'{s / i:.3f}')", "7/2"),
    "until so many": ("k = t = 0\nwhile k < 500:\n t += 1\n if die() == 1: k += 1\nprint(t / k)", "6"),
    "sweep into an array": (
        "p = np.zeros(3)\nfor k in range(3):\n p[k] = sum(die() > k + 1 for _ in range(n)) / n\nfor x in p: print(round(x, 3))",
        "5/6 2/3 1/2",
    ),
    "places by index": ("r = np.zeros(n)\nfor i in range(n):\n if die() == 1: r[i] = 1\nprint(r.mean())", "1/6"),
    "globals": (
        "w = 0\ndef go():\n global w, d\n d = die()\n if d < 3: w += 1\nfor i in range(n): go()\nprint(w / n)",
        "1/3",
    ),
    "passed list": (
        "def go(out): out.append(die())\nxs = []\nfor i in range(n): go(xs)\nprint(statistics.mean(xs))",
        "7/2",
    ),
    "reshuffled": ("d = [0, 0, 1]\nw = 0\nfor i in range(n):\n random.shuffle(d)\n w += d[0]\nprint(w / n)", "1/3"),
    "object that is reset": (
        "class G:\n def __init__(s): s.t, s.all, s.d = 0, [], [1, 2, 3]\n def go(s):\n  s.t = wait()\n  random.shuffle(s.d)\n"
        "  s.all.append(s.t + s.d[0])\ng = G()\nfor i in range(n): g.go()\nprint(np.mean(g.all))",
        "8",
    ),
    "carried": (
        "last = None\nc = 0\nfor i in range(n):\n d = die()\n if d == last: c += 1\n last = d\nprint(c / n)",
        "1/6",
    ),
    "carried on an object": (
        "class W: pass\nw = W()\nw.at = 0\nseen = [0] * 3\nfor i in range(n):\n"
        " w.at = min(w.at + 1, 2) if die() > 3 else 0\n seen[w.at] += 1\nprint([s / n for s in seen])",
        "1/2 1/4 1/4",
    ),
    "running share": (
        "w = 0\nr = []\nfor i in range(1, n + 1):\n w += die() == 6\n r.append(w / i)\nprint(r[-1])",
        "1/6",
    ),
    "pairs": ("r = [(die() > 3, wait()) for _ in range(n)]\nprint(np.mean([t for won, t in r if won]))", "6"),
    "lists": ("r = [[die() % 2, die() % 2] for _ in range(n)]\nprint(r.count([1, 1]) / n)", "1/4"),
    "sum of squares": (
        "s = q = 0\nfor i in range(n):\n w = wait()\n s += w\n q += w * w\nprint(q / n - (s / n) ** 2)",
        "30",
    ),
    "two scores": (
        "def duel():\n a = b = 0\n while abs(a - b) < 2:\n  if die() > 2: a += 1\n  else: b += 1\n return b > a\n"
        "print(sum(duel() for _ in range(n)) / n)",
        "1/5",
    ),
    "few trials too": ("for m in (10, n):\n print(sum(die() for _ in range(m)) / m)", "7/2 7/2"),
    "repeats": ("r = []\nfor k in range(3):\n r.append(sum(die() for _ in range(n)) / n)\nprint(np.mean(r))", "7/2"),
    "the inner loop is the game": (
        "r = []\nfor g in range(3):\n h = sum(die() > 3 for _ in range(100))\n r.append((h - 45) ** 2)\nprint(np.mean(r))",
        "50",
    ),
    "running means": (
        "a = b = k = 0\nfor i in range(n):\n k += 1\n a += (wait() - a) / k\n b = (b * i + die()) / (i + 1)\nprint(a, b)",
        "6 7/2",
    ),
    "warm-up": (
        "s = c = 0\nfor i in range(n):\n s = 1 - s if die() == 1 else s\n if i >= 500: c += s\nprint(c)",
        "750",
    ),
    "places and slices": (
        "a, b, c = [], [], 0\nfor i in range(n):\n a.append(d := die())\n b.append(d + die())\n"
        "for i in range(len(a)): c += b[i] == 2 * a[i]\nprint(c / n, sum(a[:500]), (np.cumsum(a) / np.arange(1, n + 1))[-1])",
        "1/6 1750 7/2",
    ),
    "all at once": (
        "r = np.random.randint(1, 7, (n, 3))\nlow = np.random.rand(n) < 0.5\ns = np.where(low, 0, r.sum(axis=1))\n"
        "print(s.mean(), (r == 6).any(axis=1).mean(), np.mean(s[~low]), random.choices('HT', k=n).count('H'))",
        "21/4 91/216 21/2 1000",
    ),
    "a large pool": (
        "r = [max(sorted(die() for _ in range(12))[:1]) == 2 for _ in range(n)]\nprint(np.mean(r))",
        "227363409/2176782336",
    ),
    "counters on a class": (
        "last = 0\nclass G:\n same = 0\n log = []\n def note(s, d): G.log.append(d)\n def go(s):\n  global last\n"
        "  d = die() % 2\n  G.same += d == last\n  last = d\n  s.note(d)\nfor i in range(n): G().go()\nprint(G.same, np.mean(G.log))",
        "1000 1/2",
    ),
    "records": (
        "from collections import namedtuple\nR = namedtuple('R', 'face rolls')\nrs = [R(die(), wait()) for _ in range(n)]\n"
        "faces, rolls = zip(*rs)\nprint(np.mean([r.rolls for r in rs if r.face > 3]), np.histogram(faces, [1, 3, 6])[0][1])",
        "6 4000/3",
    ),
    "a tally's own keys": (
        "t = {2: 0, 4: 0}\nfor i in range(n):\n for k in t: t[k] += die() <= k\nprint(t[4] / n)",
        "2/3",
    ),
    "arrays of results": (
        "a = np.array([wait() for _ in range(n)])\nprint(a[~(a < 3)].mean(), abs(a - 4).mean(), (2 * a + 1).var(), "
        "min(x for x in a if x > 3), np.percentile(a, [25])[0], sorted(a, reverse=True)[n // 4 * 3])",
        "8 409/108 120 4 2 2",
    ),
    "moments of an endless tally": (
        "xs = [wait() for _ in range(n)]\nh = Counter(xs)\nprint(sum(k * k * v / n for k, v in h.items()), "
        "sum(v for k, v in h.items() if k > 2) / n, h.get(3, 0) / n, statistics.mode(xs))",
        "66 25/36 25/216 1",
    ),
    "all the items of a table": (
        "a = np.random.randint(1, 4, (n, 2))\nb = np.array([[die() > 2, die() > 2] for _ in range(n)])\n"
        "print((a == 1).sum() / np.size(a), np.unique(a, return_counts=True)[1][0], np.count_nonzero(b) / b.size)",
        "1/3 4000/3 2/3",
    ),
    "along rows": (
        "a = np.random.randint(0, 2, (n, 3)) == 1\nt = a[:, 0] ** a[:, 1]\n"
        "print(np.diff(a).sum(axis=1).mean(), np.cumsum(a, axis=1)[:, 1].mean(), t.mean())",
        "1 1 3/4",
    ),
    "stores through a mask": (
        "a, r = np.random.randint(1, 7, n), np.zeros(n, dtype=int)\nr[a > 2] = 1\nr[a == 6] = 5\nprint(r.mean())",
        "4/3",
    ),
    "an array in a list": (
        "p = np.zeros(1)\nd = [p]\np[0] = sum(die() for _ in range(n)) / n\nprint(np.mean(d))",
        "7/2",
    ),
    "copies and views": (
        "a = np.array([die() for _ in range(n)])\nb, c = a.astype(float), np.asarray(a)\nb += 1\nc *= 2\nprint(a.mean(), b.mean())",
        "7 9/2",
    ),
    "shares within a trial": (
        "xs = [sum(die() > 3 for _ in range(10)) / 10 for _ in range(n)]\nprint(xs.count(0.6) / n, sum(x <= 0.6 for x in xs) / n)",
        "105/512 53/64",
    ),
    "floats as Python has them": (
        "xs = [random.choice([1, 2, 3]) * 0.1 for _ in range(n)]\nws = np.array([wait() for _ in range(n)])\n"
        "print(sum(float(x) <= 0.3 for x in xs) / n, np.mean(ws / 10 == 0.3), np.mean(ws * 0.1 > 0.35), np.median(ws * 0.1))",
        "2/3 25/216 125/216 2/5",
    ),
    "a rounded float that is carried": (
        "p, c = 0.1, 0\nfor _ in range(n):\n hit = random.random() < p\n c += hit\n p = 0.1 if hit else p + 0.2\nprint(c / n)",
        "20000/58979",
    ),
    "text that lists a sorted tally may be cut": (
        "c = Counter(die() // 3 for _ in range(n))\nprint(' and '.join(f'{c[k] / n}' for k in sorted(c)).split()[2])",
        "1/2",
    ),
    "a table that a tally updates": (
        "c, t = Counter(die() // 3 for _ in range(n)), {2: 0, 1: 0, 0: 0}\nt.update(c)\nprint(*[v / n for v in t.values()], max(*c.values()) / n)",
        "1/6 1/2 1/3 1/2",
    ),
    "fractions are no floats": (
        "from fractions import Fraction as F\nxs = [F(die(), 10) for _ in range(n)]\n"
        "ys = [sum(F(die(), 10) for _ in range(2)) for _ in range(n)]\n"
        "print(sum(x <= 0.3 for x in xs) / n, sum(y <= 0.3 for y in ys) / n, ys.count(F(3, 10)) / n, float(np.median(ys)))",
        "1/3 1/36 1/18 7/10",
    ),
    "whole numbers beside rounded floats": (
        "ws, cs = [], []\nfor _ in range(n):\n w = wait()\n ws.append(w)\n cs.append(w * 0.1 + die() * 0.1)\n"
        "print(ws.count(3) / n, np.mean(cs))",
        "25/216 19/20",
    ),
    "loops over a tally in which the order is fixed or harmless": (
        "c = Counter(die() // 3 for _ in range(n))\ne = t = 0\nfor k, v in c.items(): e += k * v / n\nprint(e)\n"
        "for v in dict(sorted(c.items())).values():\n t += v\n if t < 0.9 * n: print(t / n)",
        "5/6 1/3 5/6",
    ),
    "a tally beside tables in a fixed order": (
        "c, p, q = Counter(die() // 3 for _ in range(n)), {}, {2: 0, 0: 0}\nfor k in (2, 1, 0): p[k] = c[k] / n\n"
        "for k in c.keys() - {1}: q[k] = c[k] / n\nprint(*p.values(), [*q.values()], np.dot(list(c), list(c.values())) / n)",
        "1/6 1/2 1/3 1/6 1/3 5/6",
    ),
    "fields keep their order": (
        "rs = [{'z': die(), 'a': 0} for _ in range(n)]\nprint(np.mean([list(r.values())[0] for r in rs]))",
        "7/2",
    ),
    "break on a count": (
        "k = 0\nfor i in range(1, 10**9):\n k += die() == 6\n if k >= 500: break\nt = 0\n"
        "while True:\n t += wait()\n k += 1\n if k == n:\n  print(i, t / 1500)\n  break",
        "3000 6",
    ),
    "generators and map": (
        "def games(k):\n for _ in range(k):\n  if (d := die()) > 2: yield d\n"
        "print(np.mean(list(games(n))), sum(map(lambda _: wait(), range(n))) / n)",
        "9/2 6",
    ),
    "update, and keys that number the trials": (
        "c, r = Counter(), {}\nfor i in range(n):\n c.update([die() % 2, 1])\n c.update({0: 2})\n r[i] = die()\n"
        "print(c[0] / n, sum(r.values()) / len(r))",
        "5/2 7/2",
    ),
    "a sweep by a generator": (
        "def sweep():\n for j in range(2): yield sum(die() > k for _ in range(n)) / n\nk = 2\nfor p in sweep():\n print(p)\n k += 1",
        "2/3 1/2",
    ),
    "counters that are passed": (
        "def go(w, l):\n if die() > 4: return w + 1, l\n l += 1\n return w, l\n"
        "a = b = 0\nfor i in range(n): a, b = go(a, b)\nprint(a / b)",
        "1/2",
    ),
    "parsed arguments": (
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--k', type=int)\na = p.parse_args(['--k', '2'])\n"
        "c: int = 0\nhit = lambda: die() <= a.k\nfor i in range(n): c += hit()\nprint(round(c / n, 3))",
        "1/3",
    ),
    "subclass of dict": (
        "class B(dict):\n def __missing__(s, k): return k\nb = B({1: 7})\nprint(sum(b[die()] for _ in range(n)) / n)",
        "9/2",
    ),
    "graph": (
        "import networkx as nx\ng = nx.path_graph(3)\nat = c = 0\nfor i in range(n):\n"
        " at = random.choice(list(g.neighbors(at)))\n c += at == 0\nprint(c / n)",
        "1/4",
    ),
}


@pytest.fixture
def read(tmp_path):
    def reading(text, **options):
        (path := tmp_path / "script.py").write_text(PRELUDE + text)
        return estimates(path, **options)

    return reading


@pytest.mark.parametrize("style", STYLES)
def test_limits_are_exact_and_near_a_real_run(style, read, capsys):
    text, values = STYLES[style]
    found = read(text)
    assert [one.value for one in found] == [Rational(value) for value in values.split()]
    assert not capsys.readouterr().out
    random.seed(1)
    np.random.seed(1)
    exec(PRELUDE + text, {"__name__": "__main__"})
    for one, printed in zip(found, re.findall(r"\d+\.?\d*", capsys.readouterr().out), strict=True):
        error = 0.05 * float(one) if one.standard_error is None else one.standard_error
        assert abs(float(printed) - float(one)) <= 4 * error + 0.005


def test_standard_errors(read):
    assert read(STYLES["ratio of totals"][0])[0].standard_error == pytest.approx(math.sqrt(2 / 9 / 1000))
    assert read(STYLES["until so many"][0])[0].standard_error == pytest.approx(math.sqrt(30 / 500))
    # A state that is kept with chance 5/6 has the correlation 2/3 from turn to turn.
    sticky = read("s = c = 0\nfor i in range(n):\n if die() == 1: s = 1 - s\n c += s\nprint(c / n)")
    assert sticky[0].standard_error == pytest.approx(math.sqrt(5 / 4 / 2000))


def test_what_has_no_limit_leaves_the_rest(read):
    text = "xs = []\nbest = 0\nfor i in range(n):\n w = wait()\n xs.append(die())\n if w > best: best = w\n"
    found = read(text + "print(best, np.median(xs), w, max(xs))")
    assert [one.value for one in found] == [sympy.nan] * 3 + [6]
    assert str(found).count("no limit") == 3


def test_rounding_that_loses_the_estimate_is_pointed_out(read):
    assert "rounds to 0" in str(read("print(sum(die() == 6 for _ in range(n)) // n * 100)"))


def test_the_error_of_a_median_is_that_of_real_runs(read):
    (median,) = read("print(np.median([random.randrange(101) for _ in range(400)]))")
    runs = np.median(np.random.default_rng(0).integers(101, size=(2000, 400)), axis=1)
    assert median.standard_error == pytest.approx(runs.std(), rel=0.1)


def test_pandas(read, tmp_path):
    pytest.importorskip("pandas")
    found = read(
        "import pandas as pd\ndf = pd.DataFrame([{'won': (d := die()) > 3, 'face': d} for _ in range(n)])\n"
        f"shares = df.won.value_counts(normalize=True)\nshares.to_csv({str(tmp_path / 'out.csv')!r})\n"
        "print(df[df.won]['face'].mean(), df.groupby('won')['face'].mean()[False], shares[True])"
    )
    assert [one.value for one in found] == [5, 2, Rational(1, 2)]
    assert not (tmp_path / "out.csv").exists()


def test_a_tied_place_has_no_key(read):
    pytest.importorskip("pandas")
    found = read(
        "import pandas as pd\nxs = [die() + die() for _ in range(n)]\nc, v = Counter(xs), pd.Series(xs).value_counts()\n"
        "print(c.most_common()[0][0], c.most_common()[1][0], sorted(c, key=c.get)[0], v.index[0], v.index[1], c[7] / n)"
    )
    assert re.sub(r"\[no limit.*?\]", "?", str(found)).startswith("7 ? ? 7 ? 1/6")


@pytest.mark.parametrize(
    "use",
    [
        "x = ''.join(map(str, c))",
        "x = ' '.join(f'{v / n}' for v in c.values())",
        "x = [*c]",
        "x = (t := {}).keys()\nt.update(c)",
        "x = f'{[c.keys()]}'",
        "x = '\\n'.join(map(str, c))",
        "x = str(c.items())[13]",
        "x = sum(([k] for k in c), [])",
        "import heapq\nx = heapq.nlargest(1, c, key=lambda k: k != 1)",
        *(
            f"import re\ns = ', '.join(f'{{k}}: {{v}}' for k, v in c.items())\nx{cut}"
            for cut in (" = s[3:]", " = s.split(', ')[0]", " = s.find('1')", " = re.sub(',.*', '', s)", ", *_ = s")
        ),
        "x = c.values()",
        "x, *_ = c.values()",
        "x = (lambda a, *_: a)(*c.values())",
        "x = []\nx += c.values()",
        "x = ''\nfor k in c: x += str(k)",
        "x = []\ndef add(v): x.append(v)\nfor v in c.values(): add(v)",
        "x = [v for t in [c] for v in t.values()][0]",
        "import heapq\nh = []\nheapq.heappush(h, c)\nx = list(h[0])",
        "x = list({k: 1 for k in c})",
        "x = min(c, key=lambda k: k % 2)",
        "x = np.dot(list(c.values()), [1, 2, 3])",
        "x = list(zip(c.values(), Counter(die() // 3 for _ in range(n)).values()))",
        "x = [(k, c[1]) for k in range(2)]\nx.sort(key=lambda row: row[1])\nx = x[0]",
    ],
)
def test_what_shows_the_order_of_a_tally_has_no_value(use, read):
    found = read(f"c = Counter(die() // 3 for _ in range(n))\n{use}\nprint(x, c[2] / n)")
    assert [one.value for one in found] == [sympy.nan, Rational(1, 6)]


@pytest.mark.parametrize("use", ["s.index[0]", "s.values", "s.tolist()", "list(s)[0]"])
def test_a_series_made_from_a_tally_has_its_order(use, read):
    pytest.importorskip("pandas")
    found = read(f"import pandas\ns = pandas.Series(Counter(die() // 3 for _ in range(n)))\nprint({use}, s[2] / n)")
    assert [one.value for one in found] == [sympy.nan, Rational(1, 6)]


@pytest.mark.parametrize("shown", ["'; '.join(rows)", "'; '.join(['Shares'] + rows + [''])[:-2]", "rows"])
def test_rows_of_a_tally_that_name_their_keys_are_shown(shown, read):
    rows = "rows = [f'{k}: {v / n}' for k, v in Counter(die() // 3 for _ in range(n)).items()]"
    assert re.findall(r"(\d): (\S+)", str(read(f"{rows}\nprint({shown})"))) == [
        ("0", "1/3"),
        ("1", "1/2"),
        ("2", "1/6"),
    ]


def test_an_extreme_that_is_seldom_reached(read):
    found = read("xs = [sum(die() for _ in range(10)) for _ in range(n)]\nprint(max(xs), max(x // 40 for x in xs))")
    assert (str(found[0]), str(found[1])) == ("60 [in the limit: 2,000 trials may well not reach it]", "1")
    assert (check("60", found[0]).kind, check("2", found[1]).kind) == ("exact", "wrong")
    with pytest.raises(ChainError, match="not known how far"):
        check("52", found[0])


def test_a_function_of_a_size_is_judged_as_its_estimate_is():
    def study(dice):
        sums = [sum(random.randint(1, 6) for _ in range(dice)) for _ in range(1000)]
        print(max(sums), sum(sums) / 1000)

    with pytest.raises(ChainError, match="not known how far"):
        check("52", lambda n: estimates(study, n)[0], n=10)
    assert [check(x, lambda n: estimates(study, n)[1], n=2).kind for x in ("7.08", "8")] == ["consistent", "wrong"]


def test_a_frame_of_arrays(read):
    pytest.importorskip("pandas")
    text = "import pandas as pd\nd = pd.DataFrame({k: np.random.randint(1, 7, n) for k in 'ab'})\nd['s'] = d.a + d.b\n"
    found = read(text + "print(d[d.a > 4].s.mean(), d.groupby('a').s.mean()[2])")
    assert [one.value for one in found] == [9, Rational(11, 2)]


def test_one_game(read):
    (rolls,) = read(
        "rolls = 0\nwhile True:\n rolls += 1\n d = die()\n print(d)\n if d == 6: break\nprint('took', rolls)"
    )
    assert (rolls.value, rolls.law.pmf(2)) == (6, Rational(5, 36))
    assert read("d = [die() for _ in range(2)]\nprint(max(d))")[0].value == Rational(161, 36)
    assert read("m, r = 5, 0\nwhile 0 < m < 10:\n m += random.choice([-1, 1])\n r += 1\nprint(r)")[0].value == 25
    assert read("d = [1, 2, 6]\nrandom.shuffle(d)\nprint(d[0])")[0].value == 3


def test_a_demonstration_before_the_trials(read):
    assert read("print(wait())\nprint(sum(die() for _ in range(n)) / n)")[-1].value == Rational(7, 2)
    text = (
        "def main():\n print(wait())\n print(np.mean([die() for _ in range(10**6)]))\nif __name__ == '__main__': main()"
    )
    assert [(one.value, one.trials) for one in read(text)] == [(Rational(7, 2), 10**6)]


def test_nothing_outside_is_touched(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = random.getstate(), np.random.get_state()[1].tolist()
    found = read(
        "import sys, time\nimport matplotlib.pyplot as plt\nfrom tqdm import tqdm\nrandom.seed(1); np.random.seed(2)\n"
        "t = time.time()\nk = int(input('k? '))\nxs = []\nfor i in tqdm(range(int(sys.argv[1]))):\n xs.append(k * wait())\n"
        " if i % 7 == 3: print(i)\nfig, ax = plt.subplots()\nax.hist(xs, bins=range(max(xs)))\nplt.savefig('a.png')\n"
        "import functools, scipy.io\nscipy.io.mmwrite('m', np.eye(2))\nfunctools.partial(open, 'd', 'w')()\n"
        "np.save('b', [1])\nwith open('c', 'w') as f: f.write('x')\nprint(np.mean(xs), time.time() - t)",
        argv=[10**12],
        inputs=["2"],
    )
    assert [(one.value, one.trials) for one in found] == [(12, 10**12)]
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


@pytest.mark.parametrize(
    "text",
    [
        "print(np.mean(np.random.normal(size=n)))",
        "c = 0\nfor i in range(n):\n c += random.random() ** 2 + random.random() ** 2 < 1\nprint(c / n)",
        "c = 0\nfor i in range(10**6):\n c += die() > i % 6\nprint(c / n)",
        "c = 0\nfor i in range(n):\n random.seed(1)\n c += die()\nprint(c / n)",
        "x = c = 0\nfor i in range(10**5):\n x += random.choice([-1, 1])\n c += x > 0\nprint(c / n)",
        "x = c = 0\nfor i in range(10**5):\n x = x or die()\n c += x == 1 or die() == 9\nprint(c / n)",
        "r = [np.random.randint(1, 3, 2) for _ in range(n)]\nprint(np.mean([np.sum(x == 1) for x in r]))",
        "p = die()\nprint(sum(die() < p for _ in range(10**5)) / 10**5)",
        "xs = [die() for _ in range(n)]\nprint(sum(a == b for a, b in zip(xs, xs[1:])) / n)",
        "t = np.zeros(2, dtype=int)\nfor i in range(n): t[0] += die() / 2\nprint(t[0])",
        "print(len(set([random.randrange(365) for _ in range(200)])))",
        "b = [0] * 50\nfor i in range(100): b[random.randrange(50)] += 1\nprint(b.count(0), max(b))",
        "p = sum(die() for _ in range(n)) / n\nprint(p - int(p))",
        "p = sum(die() for _ in range(n)) / n + 0.4\nprint(p if round(p) == 4 else 0)",
        "m = sum(die() - 3.5 for _ in range(n)) + 10\nprint(abs(m), max(m, 10))",
        "d, r = [0, 1], []\nfor i in range(n):\n random.shuffle(d)\n r.append(d)\nprint(sum(x[0] for x in r))",
        "g = (die() for _ in range(n))\nprint(sum(g), sum(g))",
        "c = 0\nfor i in range(n):\n random.seed(int('4'))\n c += die()\nprint(c / n)",
        "m, c = 20, 0\nfor i in range(1000):\n if m and die() == 1: m -= 1\n c += die() > 3 + (m > 0)\nprint(c)",
        "print(np.max(np.cumsum(np.random.choice([-1, 1], n))))",
        "a = np.random.randint(1, 7, n)\nprint(np.mean(a[1:] == a[:-1]))",
        "r = np.random.randint(1, 7, (n, 2))\nc = r[:, 0]\nr.sort(axis=1)\nprint(c.mean())",
        "xs = [die() for _ in range(n)]\nprint(sum(np.mean(xs[i : i + 200]) > 3.4 for i in (0, 200)), sum(xs))",
        "print(open('data.txt').read())",
        "print(list(Counter(die() for _ in range(n)))[0])",
        *(
            "c = Counter(die() + die() for _ in range(n))\n" + use
            for use in (
                "for k in c:\n print(c[k] / n)\n break",
                "for i, k in enumerate(c):\n if i == 0: print(c[k] / n)",
                "t = 0\nfor v in c.values():\n t += v\n print(t / n)",
                "for v in c.values(): print(v / n)",
                "print(c.popitem())",
                "for k in c: pass\nprint(c[k] / n)",
                "vs = []\nfor k in c: vs.append(c[k])\nprint(vs[0] / n)",
                "print(next(v for v in c.values()) / n)",
            )
        ),
        *(
            "def g():\n t = 0\n for _ in range(10 * (die() % 2)): t += 0.1\n return t\n" + use
            for use in ("print([g() for _ in range(n)].count(1) / n)", "print(sum(map(int, [g() for _ in range(n)])))")
        ),
        *(
            "class P: step = {'a': [0.1]}\ndef g():\n t = 0\n while die() < 6: t += P.step['a'][0]\n return t\nf = g\n"
            f"xs = [f() for _ in range(n)]\nprint({use})"
            for use in ("xs.count(0.3)", "sum(x - 0.3 > 0 for x in xs)", "sum(round(x) for x in xs if x < 0.55)")
        ),
        "print(len(set([die() * 0.1 + die() * 0.1 for _ in range(n)])))",
        "def g():\n share = die() / 10\n return share * 3\nprint([g() for _ in range(n)].count(0.3))",
        "xs = [wait() for _ in range(n)]\nprint([x * 0.1 for x in xs].count(0.3))",
        "t = w = 0\nfor _ in range(n):\n t += 0.1\n w += die()\nprint(w if t == 200 else 2 * w)",
        "x = c = 0\nfor _ in range(n):\n if die() > 1: x += 0.1\n if x >= 1:\n  x = 0\n  c += 1\nprint(c)",
        "xs = []\nfor _ in range(n):\n for j in range(2): xs.append(die() / 10)\nprint(np.mean(xs))",
        "c = {}\nfor i in range(n):\n d = die() // 3\n c[d] = c.get(d, 0) + 1\nprint([v / n for v in c.values()][0])",
        "print((np.random.randint(1, 7, n, dtype=np.int32) ** 13).mean())",
        "print((np.array([die() for _ in range(n)]) ** 30).mean())",
        "print(np.mean(np.array([die() for _ in range(n)]) * 0.1 == 0.3))",
        "xs = [die() * 0.1 for _ in range(n)]\nprint(sum(x <= 0.3 for x in xs) / n)",
        "print(np.round(np.random.randint(1, 7, n) / 4).mean())",
        "print(np.mean(np.random.choice([0.1, 0.2], (n, 10)).sum(axis=1) <= 1.5))",
        "xs = [die() for _ in range(n)]\nprint(np.mean([2 * x for x in sorted(xs)][:1000]))",
        "a = np.array([die() for _ in range(n)])\nprint(np.max([a, 7 - a], axis=0).mean())",
        "a = np.array([die() for _ in range(n)], dtype=np.uint8)\nprint((a * 100).mean())",
        "a = np.array([(die(), die()) for _ in range(n)])\nprint(np.sort(a)[:, 0].mean())",
        "a = np.random.randint(1, 7, n)\nb = a[:1000]\nb *= 2\nprint(a.mean())",
        "def roll(): return np.random.default_rng(4).integers(1, 7, n)\nprint(np.mean(roll() == roll()))",
        "m = map(abs, [die() for _ in range(n)])\nprint(sum(m), sum(m))",
        "s = 0\nfor x in (die() * (s < 100) for _ in range(n)): s += x\nprint(s)",
        "t = 2\ng = (die() > t for _ in range(n))\nt = 4\nprint(sum(g))",
        "r = np.zeros(n)\nv = r[:1000]\nr += np.random.randint(1, 7, n)\nprint(v.mean())",
        "k = t = 0\nfor i in range(3000):\n t += 1\n k += die() == 6\n if k == 500: break\nprint(t)",
    ],
)
def test_refusals_name_a_line(text, read):
    with pytest.raises(ChainError, match=r"line 1\d"):
        read(text)


def album(size, trials):
    bought = []
    for _ in range(trials):
        have = packets = 0
        while have < size:
            have += random.randrange(size) >= have
            packets += 1
        bought.append(packets)
    return np.mean(bought)


def first_hit(faces):
    rolls = 1
    while random.randrange(faces) != 0:
        rolls += 1
    return rolls


def mean_wait(faces, trials):
    return sum(first_hit(faces) for _ in range(trials)) / trials


def test_check_uses_the_trials():
    (mean,) = estimates(album, 6, 1000)
    assert (check("14.9", mean).kind, check("16.1", mean).kind) == ("consistent", "wrong")


@pytest.mark.thorough
def test_derive_and_prove():
    assert str(derive(lambda n: estimates(album, n, 1000)[0])) == "n*H(n)"
    assert prove(lambda n: estimates(album, n, 1000)[0]).formula.status == "proved"
    assert str(prove(lambda n: estimates(mean_wait, n, 1000)[0]).formula) == "n"


def test_the_command_and_the_magic(tmp_path, capsys):
    (path := tmp_path / "s.py").write_text(
        PRELUDE + "import sys\nprint(sum(die() for _ in range(n)) / int(sys.argv[1]))"
    )
    assert main(["exactly", str(path), "1000", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["value"] == "7"
    made = {}
    stub = type(
        "Shell", (), {"user_ns": {"album": album}, "register_magic_function": lambda _, f, kind: made.update(f=f)}
    )
    load_ipython_extension(stub())
    assert made["f"]("", "print(album(2, 500))")[0].value == 3


def test_given():
    def game():
        rolls = 1
        while (face := random.randint(1, 6)) < 5:
            rolls += 1
        return {"face": face, "rolls": rolls}

    result = exactly(game)
    late = result["rolls"].given(lambda r: r["rolls"] > 1)
    assert (late.mean(), late.given(lambda r: r["rolls"] > 3).mean()) == (4, 6)
    assert result["face"].given(lambda r: r["face"] > 5).mean() == 6
    with pytest.raises(ChainError, match="No game"):
        result.given(lambda r: r["face"] == 1)
