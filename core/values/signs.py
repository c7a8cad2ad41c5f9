"""Whether a claim keeps the sign and the scale of a figure whose digits it has right."""

import re

from sourcedesk.core.text.words import any_of
from sourcedesk.core.values.convert import conversions
from sourcedesk.core.values.find import with_plain_marks
from sourcedesk.core.values.match import equals
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value

_FALLS = (
    r"loss(?:es)? los[et]s? losing fell falls? fallen falling drop(?:s|ped)? declin\w+ decreas\w+ down shr[aiu]nk "
    r"deficit shortfall overdrawn overdraft negative minus slid slipped dipped contract(?:ed|ion) below_zero"
)
_RISES = r"profits? gain(?:s|ed)? rose rises? risen gr[eo]wn? growth increas\w+ up climbed jumped surplus in_credit"
_TAKEN_AWAY = (
    r"refund\w* ow(?:e[sd]?|ing) debit\w* charg\w+ credit\w* discount\w* off sav\w+ reduc\w+ deduct\w+ cuts? "
    r"spen[dt]\w* withdr[ae]w\w* expen[sd]\w+ capex outlays? dividends? outflows? "
    r"paid pay\w* purchas\w+ repurchas\w+ buybacks? costs? fees? debts? "
    r"rebates? used lower\w* less fewer cheaper below under short behind back overdue late ago earl(?:y|ier) before "
    r"due arrears miss\w* worse slower smaller shorter drawdown downside underperform\w* lag\w* trail\w* sent sold "
    r"transfer\w* transactions? south west burn\w* write-?(?:off|down)s? remov\w+ revers\w+ improv\w+ freezing"
)
_SIGNED_FIELDS = r"net_income earnings change returns? balance pnl p&l"
_BETWEEN = r"(?: (?:of|by|was|were|is|a|an|about|around|roughly|approximately|nearly|just|over))*[ :*~]{1,5}"
_FALL, _RISE = any_of(_FALLS), any_of(_RISES)
_BEFORE = re.compile(rf"\b(?:(?P<fall>{_FALL})|{_RISE}){_BETWEEN}$", re.IGNORECASE)
_AFTER = re.compile(
    rf"\*{{0,2}} (?:net |in )?(?:(?P<fall>{_FALL})|{_RISE})\b(?! (?:from|to|payment|front|\W?\d))", re.I
)
_CARRIES_A_SIGN = re.compile(rf"\b(?:{_FALL}|{any_of(_TAKEN_AWAY)})\b|[↓▼🔻📉]|° ?(?-i:[SW])\b", re.IGNORECASE)
_LABEL_OF_LESS = re.compile(
    rf"\b(?:{_FALL}|discount\w*|refund\w*|credits?|deduct\w+|reduction|savings?|fees?|clawback|surcharge|penalty)\b"
)
_LABEL_OF_MORE = re.compile(rf"\b(?:{_RISE}|{any_of(_SIGNED_FIELDS)})\b(?! to\b)")
_EITHER_WAY = re.compile(r"\((?:loss|deficit|decrease)\w*\)|(?<=\w)(?:/| or | and | )loss\b(?<=(?:gain|ofit).loss)")
_NAMES_A_SCALE = re.compile(
    r"(?i:thousand|million|billion|lakh|crore|\b[mb]n\b)|[$€£(] ?(?:[KkMmBb]|MM)\b|\b000s|['’]000|\b[A-Z]{3} [kmMB]\b"
)
_REACH = 40


def loses_its_sign(found: Value, claimed: Value, claim_text: str) -> bool:
    """A negative figure is stated as positive with no word that carries its sign, or a positive one is called a loss.

    `claim_text` may hold the claim's headings as well.
    """
    if not found.kind == claimed.kind == "number" or claimed.signed or not found.number or claimed.is_year:
        return False
    claim_text = with_plain_marks(claim_text)
    start = claimed.start if claim_text.startswith(claimed.text, claimed.start) else claim_text.find(claimed.text)
    end = start + len(claimed.text)
    said = direction_around(claim_text, start, end) if start >= 0 else 0
    if found.number > 0:
        return said < 0 and (found.direction > 0 or found.signed)
    if found.unit and claimed.unit and any(n > 0 for n in conversions(found.number, found.unit, claimed.unit)):
        return False  # -5 °C is 23 °F.
    is_bracketed = found.text.endswith(")") and claim_text[start - 1 : start] == "("
    return said > 0 or not (is_bracketed or _CARRIES_A_SIGN.search(claim_text))


def loses_its_scale(found: Value, claimed: Value, claim_text: str) -> bool:
    """An amount from a statement "in thousands" is given as it stands, and nothing in `claim_text` names a scale."""
    is_bare = is_money(claimed.unit) and not claimed.has_a_scale_word and not _NAMES_A_SCALE.search(claim_text)
    return is_bare and found.scale > 1 and bool(found.number) and equals(claimed, found.number, found.unit)


def direction_around(text: str, start: int, end: int) -> int:
    """-1 where the words right beside a figure make it a fall or a loss, 1 a rise or a gain, and otherwise 0."""
    match = _BEFORE.search(text, max(0, start - _REACH), start) or _AFTER.match(text, end)
    return 0 if match is None else -1 if match["fall"] else 1


def direction_of_label(label: str) -> int:
    """`net income (loss)` and `gain/loss` hold a sign of their own, so a positive figure there is a gain."""
    label = _EITHER_WAY.sub("", label.lower())
    return -1 if _LABEL_OF_LESS.search(label) else 1 if _LABEL_OF_MORE.search(label) else 0
