"""Finding grades in a reply that follows no schema. In doubt there is none, never a guess."""

import re
from collections.abc import Sequence

MARKUP = r"""[ \t*_`"'\])]{0,8}"""
# What may follow a grade rules out `720p`, `16:9`, `3-4`, `5-frame`, `3, or 4` and `3 people`.
NUMBER = (
    r"[ \t*_`\"'{\[(<]{0,12}(?:score:? ?)?(?P<number>-?\d{1,9}(?:[.,]\d+)?)"
    r"(?: ?\(?(?:/|out of) ?(?P<scale>\d{1,9}))?(?: points?)?[*_`\"'}\])>]{0,8}"
    r"(?=[ \t]*(?:$|because\b|\([^\d)]*\))"
    r"|(?:[,.;]|[ \t]+[\u2013\u2014-](?!>))(?!\d| ?(?:or |to |maybe )?\d+\b))"
)
# A number on a later line counts, unless it opens a list.
GRADE = rf"{MARKUP}[:=](?:[ \t*_]*\n\s{{0,9}}(?![ \t*]*\d+[.)]\**\s+\S))?{NUMBER}"
BECAUSE = r"(?=\W{0,4}because)"
LINE, PHRASE, WORD = r"^[^\w\n]{0,40}", r"(?<!\w)(?<!\w )", r"\b(?<!example )"
SCORE = "(?:score|rating|grade)"
IN_PROSE = (
    r"\b(?:I(?: would|'d| will)? (?:rate|give|score|grade|assign) (?:it|this|th\w+ video)(?: as)?"
    rf"(?: an?)?(?: {SCORE} of)?|(?:the|my) (?:final |overall )?{SCORE} is) {NUMBER}(?!, but)"
)
RESULT_HEADER = re.compile(r"evaluation result\W{0,4}:", re.I)
REASON_OPENING = re.compile(r"^\W*(because|(brief )?reason\w*( statement)?\W{0,4}:)?[\s*,]*", re.I)
FLAGS = re.I | re.M

Found = list[re.Match[str]]


def _first_to_match(text: str, tiers: Sequence[Sequence[str]]) -> Found:
    for patterns in tiers:
        if found := [each for pattern in patterns for each in re.finditer(pattern, text, FLAGS)]:
            return sorted(found, key=re.Match.end)
    return []


def of_one(text: str, label: str) -> Found:
    """The grades of a reply on one video, in the clearest form that it has."""
    result = RESULT_HEADER.split(text)[-1]
    own, final = (
        rf"(?:(?:video |model )?{re.escape(label)}|video(?: A)?)",
        rf"\b(?:final|overall) {SCORE}",
    )
    # Under the result's own header any name will do, and elsewhere a dimension's.
    other = r"\w" if result != text else "(?:quality|consistency|effects)"
    tiers = [
        [WORD + own + GRADE + BECAUSE, final + GRADE],
        [PHRASE + own + GRADE, PHRASE + SCORE + GRADE, IN_PROSE],
        [other + GRADE + BECAUSE],
        [rf"\A\W{{0,9}}?(?!\d+[.)]\s+\S){NUMBER}"],
    ]
    return _first_to_match(result.strip(), tiers)


def of_several(text: str, label: str, labels: Sequence[str]) -> Found:
    """One video's grades in a reply on a group: on its own line, or else under its heading."""
    own = rf"(?:video |model )?{re.escape(label)}{GRADE}"
    tiers = [[LINE + own + BECAUSE], [LINE + own], [PHRASE + own]]
    if found := _first_to_match(text, tiers):
        return found
    heading = rf"{LINE}(?:video|model) ({'|'.join(map(re.escape, labels))})[^\w\n]*$"
    _, *parts = re.split(heading, text, flags=FLAGS)
    sections = (
        p for name, p in zip(parts[::2], parts[1::2], strict=True) if name.lower() == label.lower()
    )
    return [each for section in sections for each in of_one(section, label)]


def reason_for(grade: re.Match[str], whole_line: bool) -> str:
    """What follows the grade or, failing that, what led up to it."""
    after = grade.string[grade.end() :]
    reason = after.partition("\n")[0] if whole_line else after
    if not (whole_line or re.search(r"\w", reason)):
        reason = grade.string[: grade.start()].rstrip('"*_#-')
    return REASON_OPENING.sub("", reason).strip()
