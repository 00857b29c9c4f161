"""How typed text becomes a number. The rules are data, which the book's script applies too."""

import re
from collections.abc import Sequence

# A pattern, in the syntax that Python and JavaScript share, and what replaces it in any case.
Rewrite = tuple[str, str]

_DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
FRACTION = rf"^ ?({_DECIMAL}) ?(?:/ ?({_DECIMAL}) ?)?$"

_CHARACTERS = [(r"\s+", " "), ("^ | $", ""), ("[−‐‑‒–—]", "-"), (",", ".")]
_HUNDREDTHS = ("%$", "/100")
PLAIN = [*_CHARACTERS, _HUNDREDTHS]

# With no sign after it, only a known name will do: "log 2" and "over 2" do not mean 2.
_NAME = (
    "(?:the )?(?:or|rr|rd|se|sd|auc|aic|icc|ed50|cmax|qtc|p|probability|(?:log[ -]?)?odds|slope"
    "|(?:odds |risk )?ratio|(?:risk )?difference|standard (?:error|deviation)|variance|correlation"
    "|mean|estimate|effect|dose|(?:upper |lower )?limit|(?:log[ -]?)?likelihood|answer)"
)
_PRECISION = (
    r"(?:rounded )?(?:to )?[0-9] ?(?:d\.? ?p|s\.? ?f|dec(?:imal|\.)?s?(?: places?)?"
    r"|sig(?:nificant|\.)? ?fig(?:ure)?s?)|rounded|approx(?:imately)?"
)
_WORDS = [
    (r"^(?![-+.0-9])(?:[^=≈<>!()]|\([^()]*\))*[=≈] ?", ""),  # a name: "p =", "P(y = 1) ="
    (r"^[.0-9(][^=≈<>!]*[-+*×x/^][^=≈<>!]*[=≈] ?", ""),  # working: "21/28 ="
    (rf"^(?:[a-z ]+(?:: ?| is )|{_NAME}(?: of)? )", ""),
    (rf"(?: ?\(| )(?:{_PRECISION})\.?\)?\.?$", ""),
    (r"^(?:about|at |approx(?:imately|\.)?|~) ?", ""),
    (r"\.$", ""),
    ("^- ", "-"),
]
_UNIT_NAMES = [
    ("(?:per ?cent(?:age points?)?|% ?points?|pp)$", "%"),
    ("(?:msec|millisecond)s?", "ms"),
    ("(?:subject|patient|participant|volunteer|person)s?", "people"),
    ("standard errors?", "SEs"),
]
_RATIO = ("(?:-?fold|times|[x×])(?: (?:higher|larger|greater|as high|as large))?$", "")
_UNIT_SPELLINGS = {
    "/": r" ?(?:/|per) ?\(?",
    "²": r"(?:²|\^?2)",
    "µ": "[µμu]",
    "μ": "[µμu]",
    " ": " ?",
}
_WIDER_UNITS = {"responders": "responders?|people", "SEs": "SEs?"}


def rewrites(unit: str) -> list[Rewrite]:
    """For an answer, which may have a name before it and this unit, but no other, after it."""
    unit = _rewritten(unit, _UNIT_NAMES).replace(" per ", "/")
    spelt = "".join(_UNIT_SPELLINGS.get(c, re.escape(c)) for c in unit)
    endings = (
        [(rf"\(?(?:{_WIDER_UNITS.get(unit, spelt)})\)?$", "")] if unit else [_RATIO, _HUNDREDTHS]
    )
    return [*_CHARACTERS, *_WORDS, *_UNIT_NAMES, *endings]


def as_precise_as(answer: str) -> str:
    """A pattern for text that ends in a number with that many decimals, even if they are zeros."""
    return rf"[.,][0-9]{{{len(answer.partition('.')[2])},}}[^0-9]*$"


def _rewritten(text: str, rules: Sequence[Rewrite]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def number(text: str, rules: Sequence[Rewrite]) -> float:
    found = re.match(FRACTION, _rewritten(text, rules))
    if not found:
        raise ValueError(text)
    return float(found[1]) / float(found[2] or 1)
