"""What a thousand pages of standing documents cost a verification, and how many verdicts they change.

The pages are the written training cases, which are about the same fields as the answers but bear none of them out.
That is the dear case, since many passages share words with a claim.
"""

import argparse
import io
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.files import read_lines
from benchmarks.tables import print_table
from sourcedesk import Verifier
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.knowledge.reading import read_document
from sourcedesk.settings import load_settings

CASES = Path(__file__).parents[1] / "training" / "cases"
_PAGE, _PAGES_A_DOCUMENT = 3000, 50


def index_of(pages: int) -> Knowledge:
    text = "\n\n".join(path.read_text() for path in sorted(CASES.glob("*/*.txt")))
    all_pages = list(islice(cycle(text[at : at + _PAGE] for at in range(0, len(text), _PAGE)), pages))
    files = ("".join(all_pages[at : at + _PAGES_A_DOCUMENT]) for at in range(0, pages, _PAGES_A_DOCUMENT))
    return Knowledge(read_document(f"volume-{at}.txt", io.BytesIO(file.encode())) for at, file in enumerate(files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", type=Path, help="native JSON Lines")
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth trace")
    given = parser.parse_args()

    traces = read_lines(given.traces)[:: given.every]
    began = time.process_time()
    knowledge = index_of(given.pages)
    indexing = time.process_time() - began
    verifier = Verifier(load_settings())
    verifier.verify(traces[0])
    seconds, held = {False: 0.0, True: 0.0}, {False: list[bool](), True: list[bool]()}
    for at, trace in enumerate(traces):
        # In turns, and with nothing remembered, so that neither side gains from the other or from a quiet moment.
        for with_pages in (False, True) if at % 2 else (True, False):
            verifier.forget()
            began = time.process_time()
            report = verifier.verify(trace, knowledge=knowledge if with_pages else None)
            seconds[with_pages] += time.process_time() - began
            held[with_pages] += (claim.held for claim in report.claims)
    pairs = list(zip(held[False], held[True], strict=True))
    figures = {
        "Answers": len(traces),
        "Reading and indexing, once": f"{indexing:.1f} s",
        "CPU without the pages": f"{seconds[False]:.1f} s",
        "CPU with them": f"{seconds[True]:.1f} s ({seconds[True] / seconds[False] - 1:+.0%})",
        "Claims": len(pairs),
        "Held only with them": pairs.count((False, True)),
        "Passed only with them": pairs.count((True, False)),
    }
    print_table(list(figures), [list(figures.values())])


if __name__ == "__main__":
    main()
