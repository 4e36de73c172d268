"""Tell the per cent of 50% + 10% from the remainder of k % 2, by what stands on each side of the sign."""

from dataclasses import replace

from chains._expressions.tokens import FACTOR_STARTS, Token, refusal

_SIGNS = ("+", "-")
_EITHER = "this is ambiguous: % may mean per cent or a remainder. Write (5%)*n or (5%) - n, or else 5 mod n"


def with_percents(text: str, tokens: list[Token]) -> list[Token]:
    """Give each % that means per cent the kind "percent". Refuse one that could as well mean a remainder."""
    marked = list(tokens)
    for at, token in enumerate(tokens):
        if token.kind != "%" or at == 0:
            continue
        if (is_percent := _is_percent(tokens, at)) is None:
            raise refusal(text, token.position, _EITHER)
        if is_percent:
            if problem := _unclear_base(tokens, at):
                raise refusal(text, token.position, f"this is ambiguous: {problem}. Write one of those")
            marked[at] = replace(token, kind="percent")
    return marked


def _is_percent(tokens: list[Token], at: int) -> bool | None:
    """Tell whether this % means per cent and not a remainder. Return None if both are likely."""
    before, sign, after = tokens[at - 1 : at + 2]
    on_number = before.kind == "number" and not sign.spaced
    if after.kind in FACTOR_STARTS:
        looks_like_a_share = on_number and after.kind != "number" and (after.spaced or not before.text.isdigit())
        return None if looks_like_a_share else False
    if after.kind not in _SIGNS:
        return True
    second, third = ([token.kind for token in tokens[at + 3 : at + 5]] + ["end"] * 2)[:2]
    if second == "%" and third not in FACTOR_STARTS:
        return True
    if tokens[at + 2].spaced:
        return True if before.kind == "number" else None
    if on_number:
        return True if after.kind == "+" else None
    return False  # as in k % -2


def _unclear_base(tokens: list[Token], at: int) -> str:
    """Say what is wrong, if it is not plain what the per cent applies to."""
    padded = [Token("(", "", 0)] * 4 + tokens[:at]
    opening, first, operator, share = padded[-4:]
    if first.kind != "number" or share.kind != "number":
        return ""
    a, b = first.text, share.text
    if operator.kind == "/" and opening.kind != "number" and not operator.spaced:
        return f"{a}/{b}% may be ({a}/{b})% or {a}/({b}%)"
    if operator.kind in _SIGNS and opening.kind in ("(", ",") and float(a) > 1:
        return f"{a} {operator.kind} {b}% may be {a}*(1 {operator.kind} {b}%) or {a} {operator.kind} {b}/100"
    return ""
