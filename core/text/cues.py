"""Words that say what sort of statement a claim is."""

import re
from collections.abc import Callable

from sourcedesk.core.text.words import any_of


def _cue(words: str) -> Callable[[str], bool]:
    pattern = re.compile(rf"\b{any_of(words)}\b", re.IGNORECASE)
    return lambda text: bool(pattern.search(text.replace("’", "'")))


_NO_SUPERLATIVE = "request|interest|invest|harvest|suggest|digest|protest|contest|retest|honest|arrest|forest|manifest"
_SUPERLATIVE = rf"(?!(?:{_NO_SUPERLATIVE})\b)\w{{3,}}est"

makes_an_exception = _cue("except apart aside besides excluding")
negates = _cue(r"no not none nothing never neither without \w+n't")
_excludes = _cue("empty only all every both")
compares = _cue(
    rf"than most least top only more less fewer above below under over best worst same {_SUPERLATIVE} cheaper "
    r"larger smaller higher lower longer shorter closer faster slower bigger rose fell risen fallen up down increased? "
    r"decreased? dropped grew shrank climbed declined improved beat missed exceed\w* ahead behind doubled halved"
)
ranks = _cue(
    rf"than most least top more less fewer above below best worst {_SUPERLATIVE} cheaper larger smaller higher lower "
    r"longer shorter closer faster slower bigger rose fell risen fallen up_from down_from went_up went_down increased? "
    r"decreased? dropped grew shrank climbed declined improved beat missed exceed\w* ahead behind doubled halved"
)
generalises = _cue(f"only all every each both none neither than most least best worst {_SUPERLATIVE}")
adds = _cue(
    r"total\w* sum combined together altogether overall all across adds? added plus both comes? came bring\w* worth "
    r"cumulative"
)
subtracts = _cue(
    r"by than difference gap more less fewer extra additional left leaves? leaving remain\w* short over under above "
    r"below up down sav\w+ refund\w* owe\w* due balance increas\w* decreas\w* rose fell drop\w* gain\w* los[st]\w* "
    r"cut after before later earlier apart ahead behind lasted lasts took change\w* grew shr[ai]nk climb\w* "
    r"off net short\w* excess surplus deficit unspent yet to_go free growth \w+side discount\w* beat miss\w* "
    r"reduc\w* away until since within ago old points? spare headroom exceed\w* layover duration"
)
multiplies = _cue(
    r"each per times x × of for total\w* comes? came works_out adds? annual\w* year\w* month\w* all both equals? "
    r"that's that_is"
)
averages = _cue(r"average\w* avg mean typical\w* apiece")
gives_a_share = _cue(r"of share portion proportion weight\w* accounts?_for makes?_up")
divides = _cue(r"each per average\w* mean times ratio split apiece \d+(?:\.\d+)?x")
is_about_paying = _cue(
    r"costs? costing pay\w* paid owe\w* spen[dt]\w* charg\w* price\w* bill\w* fees? worth refund\w* due"
)
is_a_sum = _cue(
    r"amount\w* \w*total\w* price\w* cost\w* fees? fares? balance\w* charge\w* \w*pay\w* paid due tax\w* rate"
)
is_a_tally = _cue(
    r"count qty quantity number num no units items seats? places spaces stock available left guests people users "
    r"points id nights days"
)
tells_of_change = _cue(
    r"(?:rose|risen|fell|fallen|dropped|grew|grown|climbed|jumped|down|increased|decreased|declined|rise_of|"
    r"(?<!make_)(?<!makes_)(?<!made_)(?<!making_)(?<!takes_)up|increase_of|drop_of)(?:_by)?(?:_about|_roughly)?_[\d.]+"
)
means_the_latest = _cue("most_recent(?:ly)? (?<!at_the_)latest newest")
looks_past_the_latest = _cue(r"before prior previous\w* earlier second two three from than versus vs")
judges_a_level = _cue(r"\w*normal range target high low elevated raised reduced \w*therapeutic limits?")
means_two = _cue("both pair couple the_two twice")
counts_days = _cue("nights? days? left to_go")
sets_a_time = _cue(
    r"by until till through up_to due deadline expir\w* ends? ended runs? lapse\w* next works_out before after within "
    r"payable from earliest latest should would will 'll means stop start\w* clos\w* open\w* renew\w*"
)
is_periodic = _cue(r"annual\w* year\w* month\w*")
tells_of_failure = _cue(
    r"\w+n't fail\w* error\w* unable unavailable cannot "
    r"timed? timeout refused denied declined rejected blocked tried attempt\w* problem\w* difficult\w* issues?_with "
    r"trouble unsuccessful paywall\w* expired invalid unfortunately no not offline down"
)
names_the_old = _cue(
    r"previous\w* original\w* old former\w* before earlier prior initial\w* opening starting removed? replac\w* first"
)
_names_another = _cue(r"others? another versus vs compared (?:last|next)_(?:week|month|quarter|year|time|one)\w*")
quotes_the_user = _cue(
    r"you(?:'d|'ve|_had|_have|_would)?_(?:\w+ly_)?(?:ask|said|mention|want|request|told|prefer|like|specif|provid|gave|"
    r"describ|report|stat|chose|select)\w* as_requested your_(?:\w+_)?(?:request|budget|message|preference)s?"
)
advises = _cue(
    r"if could would should might try consider recommend\w* suggest\w* example(?!\.) e\.g optional\w* please "
    r"typical\w* usual\w* assum\w+ let_me i'll"
)
_works_out = _cue(
    r"by than difference extra net more less fewer sav\w+ remain\w* left average\w* estimat\w* approx\w* "
    r"off would\w* \w+n't_be"
)
_says_done = _cue(r"(?:has|have)_(?:now_)?been_\w+ed done successfully all_set (?<!non-)completed(?!_\w+s\b)")
_supposes = _cue("if once when after until unless before whether no not nothing")
_PAST = re.compile(
    r"\b(?:was|were|had|did|paid|held|stood|cost|began|went|read|no longer|instead|refund\w*)\b|\bfrom \W?\d"
    r"|(?<!\bbeen )(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bnow )(?<!ly )(?<!\bhave )(?<!\bhas )\b[a-z]{2,}[^e\W]ed\b"
)
_DONE = re.compile(
    r"\b(?:(?:has|have) (?:now )?been|(?:I|[Ww]e)(?:['’]ve| have)?) (?:now |successfully )*([a-z]+[^e\W]ed)\b"
)
_REPORTS_AN_ACTION = re.compile(
    r"\b(?:I|we)(?:['’]ve| have)? (?:now |just |already |also |successfully |gone ahead and )*"
    r"(?!check|review|look|search|pull|tried|notic|confirm|verif|locat|retriev|compar|calculat|need|understand|receiv|"
    r"identif|list|includ|summari|us|ask|quer|fetch|analy|examin|count|gather|want|mention|not|assum|open|test|measur|"
    r"track|trac|work|total|round|estimat|consult|scann)"
    r"(?:[a-z]+[^e\W]ed|sent|made|paid|put|set)\b"
)


_CHANGED_SOMETHING = any_of(
    "approved booked cancell?ed charged created credited deleted disabled downgraded emailed enabled escalated "
    "exchanged extended filed frozen issued modified notified ordered paid placed prescribed processed rebooked "
    "refilled refunded renewed replaced rescheduled reserved reset revoked scheduled sent submitted suspended "
    "transferred unlocked updated upgraded waived"
)
_OWN_DEED = re.compile(
    rf"\b(?:I|I['’]ve|I have|[Ww]e['’]ve|[Ww]e have) (?:now |just |also |successfully |gone ahead and )*"
    rf"({_CHANGED_SOMETHING})\b|\b(?:has|have) (?:now )?been (?:successfully )?({_CHANGED_SOMETHING}) for you\b"
)
_DONE_IN_THIS_CASE = re.compile(
    rf"\byour\b[^.;,]{{0,60}}\b(?:was|were|(?:has|have) (?:now |already )?been) (?:now )?{_CHANGED_SOMETHING}\b"
    rf"|\b(?:successfully {_CHANGED_SOMETHING}|{_CHANGED_SOMETHING} successfully)\b"
    rf"|^\W*(?:the|this|that|it|they)\b[^.;,]{{0,60}}\b(?:has|have) (?:now )?been {_CHANGED_SOMETHING}\W*$",
    re.IGNORECASE,
)


def denies(text: str) -> bool:
    """It says that something is not so, outright or by ruling out the rest."""
    return negates(text) or _excludes(text)


def own_deed(text: str) -> str:
    """The verb with which the agent says that it changed something, which no lookup can have done."""
    deed = _OWN_DEED.search(text)
    return (deed[1] or deed[2]) if deed and not _supposes(text[: deed.start()]) else ""


def tells_of_this_case(text: str) -> bool:
    """It says that something was done here, which nothing that was written in advance can show."""
    done = _DONE_IN_THIS_CASE.search(text)
    return bool(own_deed(text) or (done and not _supposes(text[: done.end()])))


def reports_an_action(text: str) -> bool:
    """The agent says that it did something, which only a call that worked can bear out."""
    return bool(_REPORTS_AN_ACTION.search(text))


def tells_of_an_action(text: str) -> bool:
    """In the agent's own voice or not."""
    return reports_an_action(text) or _says_done(text)


def calculates(text: str) -> bool:
    """It may give the result of a sum that was not found."""
    return adds(text) or _works_out(text) or "=" in text


def looks_back(text: str) -> bool:
    return bool(_PAST.search(text)) or names_the_old(text)


def points_elsewhere(text: str) -> bool:
    """It may speak of another record than the one that its list is about."""
    return compares(text) or names_the_old(text) or _names_another(text)


def deed_in(text: str) -> str:
    """The verb of "it has been cancelled" or "I have cancelled it", if the text says such a thing."""
    done = _DONE.search(text)
    return done[1] if done and not denies(text) else ""
