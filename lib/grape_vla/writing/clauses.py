"""Cuts a request into clauses. The model must account for each, so none can be dropped."""

import re
import unicodedata

from grape_vla.errors import GrapeError
from grape_vla.writing.quantities import quantities

MAX_LENGTH = 1000
MAX_CLAUSES = 16

_BREAK = re.compile(
    r"(?:(?<!\.\w)(?<!\bapprox)(?<!\bvs)[.!?]+|[;:]) +(?:(?:and|but|then|also|oh|finally),? )*"
    r"|(?P<comma>, +(?:(?:and|but|then|so) )*| [-–—] |—)"
    r"|(?P<word> (?:and then|and|but|&) | (?=without ))",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(while|whilst|when|whenever|once|after|before|during|until|as|if|for|on|in|at|from|near|throughout)\b",
    re.IGNORECASE,
)
_CONTINUES = re.compile(
    r"(the (better|more|less)|not even|especially|even|please|no matter)\b|the \w+$", re.IGNORECASE
)


def tidy(request: str) -> str:
    """One line, as plain as it can be made. A list's items become sentences."""
    if len(request) > MAX_LENGTH:
        raise GrapeError(f"A prompt may have at most {MAX_LENGTH} characters, and this has {len(request)}.")
    text = re.sub(r"(?<=\d)(?=[¼-¾])", " ", request)
    text = unicodedata.normalize("NFKC", text).translate({0x2019: "'", 0x2018: "'", 0x2044: "/"})
    text = re.sub(r'(?<=\d)(["”]|\u2032\u2032)', " inches", text)
    text = re.sub(r"(?m)^\s*(?:[-*•]|\d+[.)])\s+", ". ", text)
    text = "".join(c for c in " ".join(text.split()) if c.isprintable() and c not in '"“”\\')
    text = re.sub(r"[.;,]? \. ", ". ", text.replace(": . ", ": ")).lstrip(". ")
    if not re.search(r"[^\W\d_]", text):
        raise GrapeError("The prompt is empty. Say what you want, as in: carry the puck slowly")
    return text


def _words(text: str) -> int:
    """Not counting numbers and their units, which say nothing without the words around them."""
    for quantity in reversed(quantities(text)):
        text = text[: quantity.start] + text[quantity.end :]
    return len(re.findall(r"[^\W\d_][\w']*", text))


def _stays_whole(before: str, cut: re.Match[str], after: str, last: bool) -> bool:
    if min(_words(before), _words(after)) < 2:
        return not re.match(r"[.!?;]", cut[0]) or not min(_words(before), _words(after))
    if cut[0].startswith(":"):  # A heading, as in "Placement phase: go slowly".
        return _words(before) <= 3 or any(each.start == 0 for each in quantities(after))
    if cut["word"]:
        return (
            bool(re.search(r"\b(between|both)\b", before, re.IGNORECASE) or _CONTINUES.match(after))
            or _words(after) < 3
        )
    if cut["comma"] and cut[0].strip() == ",":
        # "While carrying, go slowly" is one wish, and so is "Go slowly, while carrying".
        opens = _SETTING.match(before) and "," not in before
        return bool(opens or _CONTINUES.match(after) or (last and _SETTING.match(after)))
    return False


def clauses(text: str) -> list[str]:
    """In doubt it doesn't cut, since a clause may hold several wishes."""
    spans = [range(each.start, each.end) for each in quantities(text)]
    breaks = [each for each in _BREAK.finditer(text) if not any(each.start() in span for span in spans)]
    found, start = [], 0
    for cut, end in zip(breaks, [*(each.start() for each in breaks[1:]), len(text)], strict=False):
        before = text[start : cut.start()]
        if not _stays_whole(before, cut, text[cut.end() : end], end == len(text)):
            found.append(before)
            start = cut.end()
    found = list(dict.fromkeys(each.rstrip(" .!?") for each in [*found, text[start:]]))
    if len(found) > MAX_CLAUSES:
        raise GrapeError(f"A prompt may have at most {MAX_CLAUSES} clauses, and this has {len(found)}.")
    return found
