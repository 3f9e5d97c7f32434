"""The page, in a real Chromium."""

import os

import pytest

from gradgap.report.page import as_html
from tests.browser import Browser, find_chromium
from tests.made_records import made_knowledge

MARKUP = "</td></script><b id=made>\"'&amp;</b>" + "long" * 30
SHOWN = "[...document.querySelectorAll('tbody')].filter(row => row.offsetHeight).map(row => row.id)"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    path = folder / "report.html"
    path.write_text(as_html(made_knowledge(folder, MARKUP), {"Elu": f"List<Tensor> {MARKUP}"}), "utf-8")
    return path


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    executable = find_chromium()
    if executable is None or os.name != "posix":
        pytest.skip("needs Chromium on a POSIX system: `apt-get install chromium`, or set GRADGAP_CHROMIUM")
    started = Browser(executable, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


def text_of(browser, name):
    return browser.value(f"document.getElementById({name!r}).innerText")


def test_it_loads_nothing_else_and_has_no_errors(browser, page):
    browser.open(page)
    assert {"Abs", "Shape", "Unique", "tf.round"} <= set(browser.value(SHOWN))
    events = [(event.get("method"), event.get("params")) for event in browser.events]
    assert [p["request"]["url"] for name, p in events if name == "Network.requestWillBeSent"] == [
        page.as_uri()
    ]
    assert [p for name, p in events if name in ("Log.entryAdded", "Runtime.exceptionThrown")] == []
    assert browser.value("document.querySelector('.chart rect').getBoundingClientRect().width") > 0


def test_the_keyboard_alone_searches_filters_and_opens(browser, page):
    browser.open(page)
    browser.press("/", *"K.argmax")
    assert browser.value(SHOWN) == ["tf.keras.backend.argmax"]
    assert browser.value("location.hash") == "#q=K.argmax"

    browser.press(*["Tab"] * 7, "Enter")  # Clear
    assert len(browser.value(SHOWN)) > 1000
    browser.press("/", *"softsign", "Tab", "o")  # Kind: op
    assert browser.value(SHOWN) == ["Softsign", "SoftsignGrad"]
    assert "Register()" not in text_of(browser, "Softsign")
    browser.press(*["Tab"] * 8, "Enter")  # Details
    assert "Register()" in text_of(browser, "Softsign")

    browser.press("/", *"elu", "Enter")
    browser.wait_for("document.activeElement.textContent === 'Elu'")
    assert "List<Tensor>" in text_of(browser, "Elu")


def test_a_link_restores_filters(browser, page):
    browser.open(page, "#kind=op&release=0.150.0&state=wrong")
    assert browser.value(SHOWN) == ["MatMul", "Tile"]
    browser.value("document.querySelector('.chart a[href*=neural]').click()")
    browser.wait_for("!document.getElementById('Elu').hidden")
    assert "MatMul" not in browser.value(SHOWN)


def test_a_link_to_an_alias_opens_its_row_whatever_the_filter(browser, page):
    browser.open(page, "#q=nothing-is-called-this")
    assert browser.value(SHOWN) == []
    browser.value("location.hash = 'tf.math.round'")
    browser.wait_for("document.activeElement.textContent === 'tf.round'")
    assert "Round passes none" in text_of(browser, "tf.round")
    assert 0 <= browser.value("document.activeElement.getBoundingClientRect().top") < 900


def test_text_stays_text_and_fits_a_narrow_screen(browser, page):
    browser.open(page, "#q=<b id=made>", width=320)
    browser.press(*["Tab"] * 7, "Enter")
    browser.value("document.querySelectorAll('tbody').forEach(row => row.classList.add('open'))")
    for op in ("Elu", "Erf", "MatMul", "While"):
        assert MARKUP in text_of(browser, op)
    assert browser.value("document.getElementById('made')") is None
    assert browser.value("document.documentElement.scrollWidth") <= 320
