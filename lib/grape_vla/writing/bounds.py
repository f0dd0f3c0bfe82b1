"""Whether the words around a number make it an upper or a lower limit. It is one vote, beside the model's."""

import re
from collections.abc import Sequence

from grape_vla.writing.quantities import Quantity, Unit

_NEGATION = re.compile(
    r"n't\b|\b(no|not|never|nothing|nor|cannot|avoid\w*|without|stop|prevent|forbid\w*|penali[sz]e|reject"
    r"|(do|does|ca|wo|must|should)nt)\b"
)
_PLAIN = {
    True: r"at (the )?most|max(imum)?|(?<!lower )limit(ed)?|cap(ped)?|ceiling|tolerance|up to|tops"
    r"|or (less|under|below|lower)",
    False: r"at (the )?least|min(imum)?|lower limit|or (more|over|above|higher|longer|greater)|between",
}
"""By whether it is an upper limit. No negation turns these round."""
_COMPARING = {
    True: r"under|below|beneath|within"
    r"|(less|fewer|lower|slower|shorter|closer|nearer|smaller)( \w+){0,4} than",
    False: r"over|above|beyond|exceed\w*"
    r"|(more|greater|higher|faster|longer|f[au]rther|larger)( \w+){0,4} than",
}
_SIGNS = {True: "<|≤", False: ">|≥"}


def _cues(text: str, number: Quantity) -> list[tuple[int, bool]]:
    """Where each ends, and whether it makes an upper limit."""
    found = []
    for upper in (True, False):
        found += [(cue.end(), upper) for cue in re.finditer(rf"\b({_PLAIN[upper]})\b|{_SIGNS[upper]}", text)]
        for cue in re.finditer(rf"\b({_COMPARING[upper]})\b", text):
            turns = len(_NEGATION.findall(re.split(r"[,;]|\b(?:and|but|so)\b", text[: cue.start()])[-1]))
            turns += number.unit in (Unit.SECONDS, Unit.STEPS) and cue[0].startswith(("faster", "slower"))
            found.append((cue.end(), upper != bool(turns % 2)))
    return sorted(found)


def is_upper_limit(clause: str, numbers: Sequence[Quantity], index: int) -> bool | None:
    """Of the clause's number at `index`. None if the words don't say."""
    number, start = numbers[index], numbers[index - 1].end if index else 0
    before, after = clause[start : number.start].lower(), clause[number.end :].lower()
    if index and re.fullmatch(r" ?(and|to|[-–]) ?", before):  # The end of a range.
        return True
    if trailing := re.match(rf",? ?(?:(?P<upper>{_PLAIN[True]})|(?!between){_PLAIN[False]})\b(?! \d)", after):
        return bool(trailing["upper"])
    return cues[-1][1] if (cues := _cues(before, number)) else None
