"""The review desk through Chromium, on a large SQLite install to which a worker keeps writing.

Each time is taken in the page, from the key or click to the frame after the one that draws its result. The worker
runs the light models, so that it writes far more often than one with real models would.
"""

import argparse
import os
import random
import shutil
import statistics
import threading
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright
from sqlalchemy import func, select

from benchmarks.large_desk import as_records, fill, synthetic_trace
from benchmarks.tables import print_table
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.engine.backup import back_up
from sourcedesk.db.tables.verification import ClaimRow
from sourcedesk.db.traces.ingest import ingest
from sourcedesk.db.traces.status import counts
from tests.browser.pages import Queue, Review
from tests.browser.serving import ServedDesk, launch_chromium
from tests.factories import add_verified, make_trace
from tests.processes import wait_for

_PATIENCE_MS = 120_000
_LISTED = '.sd-queue .list:not([aria-busy="true"]) > *'

_ARM_STOPWATCH = """([selector, patience]) => {
    window.stopwatch = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error(`Never drawn: ${selector}`)), patience);
        const old = document.querySelector(selector);
        const armed = new AbortController();
        const start = ({timeStamp}) => {
            armed.abort();
            const watch = () => {
                const drawn = document.querySelector(selector);
                requestAnimationFrame(drawn && drawn !== old ? () => resolve(performance.now() - timeStamp) : watch);
            };
            requestAnimationFrame(watch);
        };
        for (const type of ["keydown", "click"]) addEventListener(type, start, {capture: true, signal: armed.signal});
    });
}"""

_WATCH_FRAMES = """() => {
    window.longestFrame = 0;
    const watch = (before) => requestAnimationFrame(() => {
        const now = performance.now();
        window.longestFrame = Math.max(window.longestFrame, now - before);
        watch(now);
    });
    watch(performance.now());
}"""


class Stopwatch:
    def __init__(self, page):
        self.page = page
        self.times = defaultdict(list)

    @contextmanager
    def until(self, selector, step):
        """Times the block's first key or click, until `selector` finds an element that it did not find before."""
        self.page.evaluate(_ARM_STOPWATCH, [selector, _PATIENCE_MS])
        yield
        self.times[step].append(self.page.evaluate("window.stopwatch"))


@contextmanager
def arriving_traces(desk, a_second):
    """Yields a function that gives how many answers a second the worker has verified since the start."""
    stop, dice = threading.Event(), random.Random(1)

    def feed():
        for batch in count():
            traces = [synthetic_trace(f"live-{batch}-{number}", dice) for number in range(a_second)]
            ingest(desk.database, SYSTEM, "Live", as_records(traces))
            if stop.wait(1):
                return

    before, feeder = counts(desk.database).verified, threading.Thread(target=feed)
    feeder.start()
    try:
        wait_for(lambda: counts(desk.database).verified > before, _PATIENCE_MS / 1000)
        before, began = counts(desk.database).verified, time.monotonic()
        yield lambda: (counts(desk.database).verified - before) / (time.monotonic() - began)
    finally:
        stop.set()
        feeder.join()


def settle(page):
    page.wait_for_selector('.sd-review[data-ready="true"] .source-text')


def decide_answers(watch, review, number):
    for _ in range(number):
        settle(watch.page)
        if review.root.get_by_role("button", name="The rest are fine").count():
            review.press("f")
            review.wait_until_saved()
        with watch.until(".sd-review .answer-text", "Accept a block: key to next answer"):
            review.press("a")


def use_queue(watch, review, number):
    page, queue = watch.page, Queue(watch.page)
    for _ in range(number):
        settle(page)
        with watch.until(".sd-queue tbody", "Open the queue: key to rows"):
            review.press("q")
        with watch.until(".sd-queue tbody", "Queue: next page"):
            review.press("ArrowRight")
        with watch.until(".sd-review .answer-text", "Open an answer from the queue"):
            queue.root.locator("tbody a").first.click()


def filter_queue(watch, desk, number):
    """A filter is timed by the switch to the tab of all answers, which is its largest search."""
    filters = {
        "no filter": {},
        "a verdict": {"verdict": "contradicted"},
        "a tool": {"tool": "get_chart"},
        "a verdict and a tool": {"verdict": "contradicted", "tool": "get_chart"},
        "the commonest verdict and a tool": {"verdict": "supported", "tool": "get_chart"},
        "a day": {"since": "2020-01-01"},
        "metadata": {"meta": "agent=agent-1"},
        "a reviewer": {"reviewer": "rosa"},
        "a word": {"q": "refund"},
        "three words": {"q": "refund dose warranty"},
    }
    for title, chosen in filters.items():
        queue = Queue(watch.page, desk, state="rejected", **chosen)
        for _ in range(number):
            watch.page.wait_for_selector(_LISTED)
            with watch.until(_LISTED, f"Queue: all answers with {title}"):
                queue.tab("All").click()
            queue.tab("Rejected").click()


def open_large_source(watch, desk, number):
    page, text = watch.page, "".join(f"Entry {line} of the ledger is in order.\n" for line in range(27_000))
    for at in range(number):
        name, calls = f"ledger-{at}", [{"tool": "get_ledger", "output": text}]
        add_verified(desk.database, make_trace(name, answer="Entry 9 is late.", tool_calls=calls), ["contradicted"])
        queue = Queue(page, desk, q=name)
        queue.lists(name)
        page.evaluate(_WATCH_FRAMES)
        with watch.until(".source-text.text", "Open an answer with a 1 MB source"):
            page.keyboard.press("Enter")
        watch.times["The longest frame meanwhile"].append(page.evaluate("window.longestFrame"))


def measure(desk, page, rounds):
    watch, review = Stopwatch(page), Review(page, desk)
    decide_answers(watch, review, 3 * rounds)
    use_queue(watch, review, rounds)
    filter_queue(watch, desk, max(1, rounds // 2))
    open_large_source(watch, desk, max(1, rounds // 4))
    return watch.times


def prepare(desk, traces, kept):
    if kept and kept.exists():
        shutil.copyfile(kept, desk.home / "sourcedesk.db")
        # Otherwise the first commit of the run would wait for the whole copy to reach the disk.
        os.sync()
        return
    fill(desk.database, traces)
    if kept:
        back_up(desk.database, SYSTEM, kept)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--traces", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=10, help="visits to the queue; three times as many decisions")
    parser.add_argument("--arrivals", type=int, default=5, help="new traces a second")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="fill this database once, and run on copies of it")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home, ServedDesk(home) as desk, sync_playwright() as playwright:
        prepare(desk, arguments.traces, arguments.keep)
        with desk.database.read() as session:
            size = (
                f"{counts(desk.database).traces:,} traces, {session.scalar(select(func.count(ClaimRow.id))):,} claims"
            )
        desk.serve()
        with closing(launch_chromium(playwright)) as browser, arriving_traces(desk, arguments.arrivals) as pace:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(_PATIENCE_MS)
            expect.set_options(timeout=_PATIENCE_MS)
            times = measure(desk, page, arguments.rounds)
            print(f"{size}; the worker wrote {pace():.1f} reports a second.\n")
    rows = [
        [step, len(each), f"{statistics.median(each):.0f} ms", f"{max(each):.0f} ms"] for step, each in times.items()
    ]
    print_table(["Step", "Times", "Median", "Longest"], rows)


if __name__ == "__main__":
    main()
