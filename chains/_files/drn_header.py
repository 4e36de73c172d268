"""Read the sections that open a DRN file, and the comments that keep what the format has no place for."""

import json
import re
from collections.abc import Iterator
from typing import Any

from chains._base.errors import ChainError
from chains._documents.names import quoted
from chains._files.json_values import loads

FORMAT = 1
REMARK = "// chains:"
"""Begins a comment that holds JSON."""
READABLE = "only a DTMC or an MDP with exact probabilities can be read"

_SECTIONS = ("type", "value_type", "parameters", "placeholders", "reward_models", "nr_states", "nr_choices")

Lines = Iterator[tuple[int, str]]
Header = dict[str, list[tuple[int, str]]]


def read_header(lines: Lines) -> Header:
    """Return the numbered lines of each section before @model."""
    header: Header = {}
    section = None
    for number, line in lines:
        text = line.strip()
        if text.startswith(REMARK):
            header[REMARK] = [(number, text)]
        elif match := re.fullmatch(r"@(\w+)\s*:?\s*(.*)", text):
            section = match[1].lower()
            if section == "model":
                return header
            if section not in _SECTIONS or section in header:
                raise ChainError(f"line {number}: the section {quoted(text)} is unknown or repeated.")
            header[section] = [(number, match[2])] if match[2] else []
        elif text and not text.startswith("//"):
            if section is None:
                raise ChainError(f"line {number}: a DRN file begins with @type: DTMC or MDP, not {quoted(text)}.")
            header[section].append((number, line))
    raise ChainError("the line @model is missing, so there are no states.")


def entry(header: Header, section: str) -> tuple[int, str]:
    """Return the number of a section's first line, and all its text."""
    lines = header.get(section) or [(1, "")]
    return lines[0][0], " ".join(text for _, text in lines)


def model_type(header: Header) -> str:
    number, kind = entry(header, "type")
    if not kind:
        raise ChainError("the line @type: DTMC is missing.")
    if kind.strip().upper() not in ("DTMC", "MDP"):
        raise ChainError(f"line {number}: the model's type is {quoted(kind.strip())}, but {READABLE}.")
    number, values = entry(header, "value_type")
    if "interval" in values.lower():
        raise ChainError(f"line {number}: this is an interval model, but {READABLE}.")
    return kind.strip().upper()


def count(header: Header, section: str) -> int | None:
    number, text = entry(header, section)
    if section in header and not re.fullmatch(r"\s*[0-9]{1,18}\s*", text):
        raise ChainError(f"line {number}: @{section} needs a whole number, not {quoted(text)}.")
    return int(text) if text else None


def read_remark(text: str) -> dict[str, Any]:
    try:
        remark = loads(text.removeprefix(REMARK))
    except json.JSONDecodeError:
        remark = None
    if not isinstance(remark, dict):
        raise ChainError(f"a JSON object is expected after {REMARK}")
    if remark.get("format", FORMAT) != FORMAT:
        raise ChainError(f"this version reads format {FORMAT}, not {quoted(remark['format'])}. Upgrade it")
    labels = remark.get("labels", [])
    if not isinstance(labels, list) or any(type(name) is not str for name in (remark.get("ending", ""), *labels)):
        raise ChainError("labels are named by text in quotes")
    return remark
