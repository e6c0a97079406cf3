"""Chromium with the network off."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

from support.reference import unreachable

NAMES = ("chromium", "chromium-browser", "google-chrome")


@contextlib.contextmanager
def offline_page():
    """A page, and a list that gathers its errors and any request that is not for a local file."""
    program = next(filter(None, map(shutil.which, NAMES)), None) or unreachable("Chromium on PATH")
    problems = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("requestfailed", lambda request: problems.append(request.url))
        yield page, problems
