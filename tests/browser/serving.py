"""`sourcedesk serve` as a process, for browser tests and benchmarks."""

import re
import shutil

import httpx

from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.access.sessions import SESSION_COOKIE, start_session
from sourcedesk.db.traces.ingest import submit
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from tests.fakes import LIGHT_MODELS_ENV, light_verifier
from tests.processes import Desk, wait_for


def find_chromium(playwright):
    """The system's, else Playwright's own, else None. The headless shell opens no window for each profile."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", playwright.chromium.executable_path)
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(playwright), args=["--disable-gpu"])


class ServedDesk(Desk):
    """`address` is its origin. Keywords are settings; nothing is drawn for blind review unless they say so."""

    def __init__(self, home, *, real_models=False, worker=True, **settings):
        super().__init__(home, light=not real_models)
        chosen = {"spot_check_share": 0, "held_sample_share": 0, "reviewer_name": "ada"} | settings
        self.env |= {f"SOURCEDESK_{name.upper()}": str(value) for name, value in chosen.items()}
        models = {name.removeprefix("SOURCEDESK_").lower(): model for name, model in LIGHT_MODELS_ENV.items()}
        self.settings = Settings(home=self.home, database_url=self.url, **({} if real_models else models) | chosen)
        self.has_worker = worker
        self.address = self.process = None

    def serve(self, port=0):
        self.process = self.start(
            "serve", "--port", port, "--no-browser", *([] if self.has_worker else ["--no-worker"])
        )
        self.address = wait_for(self._announced_address)
        wait_for(self._is_ready)
        return self

    def restart(self):
        self.process.terminate()
        self.process.wait()
        self.serve(port=self.address.rpartition(":")[2])

    def ingest(self, traces):
        """Returns once they are verified."""
        for trace in traces:
            submit(self.database, SYSTEM, trace)
        if not self.has_worker:
            self.work()
        wait_for(lambda: counts(self.database).queued == 0)

    def work(self):
        """Run what is queued in this process, on the light models."""
        from sourcedesk.worker.run import work_until_idle

        work_until_idle(self.database, self.settings, verifier=light_verifier(self.settings))

    def sign_in(self, page, name, role):
        create_account(self.database, SYSTEM, name, role, None)
        secret = start_session(self.database, name, self.settings)
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": secret, "url": self.address}])
        return page

    def _announced_address(self):
        output = self.output(self.process)
        assert self.process.poll() is None, output
        found = re.search(r"http://127\.0\.0\.1:\d+", output)
        return found and found[0]

    def _is_ready(self):
        try:
            return httpx.get(f"{self.address}/readyz", trust_env=False).status_code == 200
        except httpx.TransportError:
            return False
