import select
import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

from emberline.web.warm_up import small_forecast
from emberline.workflows import demo

from .browsing import DESKTOP
from .serving import served, write_plain

expect.set_options(timeout=90_000)


@pytest.fixture
def workspace(tmp_path):
    return write_plain(tmp_path / "work space é" / "plain").parent


@pytest.fixture
def client(workspace):
    with served(workspace) as client:
        yield client


@pytest.fixture
def short_demo(monkeypatch):
    """The demo's forecast is of minutes, and has two members."""
    whole, short = demo.run_spread, {"members": 2, "hours": 0.2, "lead_hours": None}

    def shortened(settings, out, progress):
        return whole(settings.model_copy(update=short | {"trigger_for": ()}), out)

    monkeypatch.setattr(demo, "run_spread", shortened)


@pytest.fixture
def uncalled():
    """The host and port of a listener. The test fails if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        assert not select.select([listener], [], [], 0)[0]


@pytest.fixture(scope="session")
def kernels(tmp_path_factory):
    """Compiled beforehand, since on a busy machine that takes longer than a page is waited for."""
    small_forecast(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(scope="module")
def browser(kernels):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser, client, tmp_path):
    """Fails the test if a script throws, or anything is asked of another server. It leaves a
    screenshot in `tmp_path`."""
    faults = []
    with browser.new_context(viewport=DESKTOP, timezone_id="Asia/Tokyo") as context:
        context.set_default_timeout(90_000)
        context.on(
            "request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url)
        )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.goto(str(client.base_url))
        expect(page.locator("[name=landscape] [value=plain]").first).to_be_attached()
        yield page
        page.screenshot(path=tmp_path / "page.png")
    assert faults == []
