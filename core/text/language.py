"""Whether the English models can judge a text."""

import re
import unicodedata
from functools import cache
from typing import Any

from sourcedesk.core.text.words import FUNCTION_WORDS, encodable, plain_words, word_set

# Without the English words that are as common in other languages.
_ENGLISH = FUNCTION_WORDS - word_set("a am an as d do i in is m me no on re s so t to was will also her of over had")
_FOREIGN = word_set(
    "der das und ist nicht ein eine einen sind wurde wird ihr ihre sie mit für auf dem den hat beträgt "
    "le les une est sont pas vous votre vos dans pour avec été du au aux cette "
    "el los las una es está están fue que por para con su sus tiene del "
    "il gli è sono che della di non stato stata não uma foi são seu sua em "
    "het een niet zijn uw wordt och är inte att ikke jest nie się bir ve için yang dan tidak adalah"
)
# Latin, Nigerian Pidgin and "no language" are what the identifier makes of terse English.
_MISTAKEN_FOR = ("en", "la", "pcm", "zxx")
_QUOTED = re.compile(r"\"[^\"]{1,80}\"|“[^”]{1,80}”|\([^()]{1,80}\)|https?://\S{1,2000}")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_foreign(text: str) -> bool:
    """Names and quoted words in an English sentence do not make it foreign."""
    outside = _QUOTED.sub(" ", text)
    text = outside if len(plain_words(outside)) > 2 else text
    words = plain_words(text)
    english = sum(word in _ENGLISH for word in words)
    other_script = sum(
        not c.isascii() and not unicodedata.name(c, "").startswith(("LATIN", "MICRO")) for c in "".join(words)
    )
    if other_script > max(1, 0.3 * sum(map(len, words))) or (other_script > 7 and english < 2):
        return True
    lower_case = [word for word in re.findall(r"[^\W\d_]+", text) if word.islower()]
    foreign = sum(word in _FOREIGN for word in lower_case)
    if foreign > english + 1:
        return True
    if english > foreign or len(words) < 3 or not lower_case:
        return False
    ranking: dict[str, float] = dict(_identifier().rank(encodable(text)))
    best = max(chance for language, chance in ranking.items() if language not in _MISTAKEN_FOR)
    # The identifier is unsure which language a short sentence is in, but seldom far wrong about English.
    return best > 0.3 and ranking["en"] < best * (0.3 if foreign else 0.04)
