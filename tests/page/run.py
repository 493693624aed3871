"""Drive the page of `slotlint plan --format html` in headless Chromium.

Needs chromium on PATH, and the packages in requirements.txt.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

SHOP = Path(__file__).resolve().parents[2] / "examples" / "shop"
CHROMIUM_FLAGS = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")
MARKUP = "</script><img src=x onerror=alert(1)><!--/*PLAN*/"
CLIENT = "import redis\nr = redis.RedisCluster()\n"
EVERY_SECTION = f"""{CLIENT}
def marked(user_id):
    r.rename(f"{MARKUP}:{{user_id}}:a", f"{MARKUP}:{{user_id}}:b")
def transfer(payer, payee):
    r.smove(f"wallet:{{payer}}", f"wallet:{{payee}}", "coin")
def settled(order_id):
    r.rename(f"order:{{{{{{order_id}}}}}}:new", f"order:{{{{{{order_id}}}}}}:paid")
def cured():
    redis.Redis().delete("red", "green")
def untraced(name):
    r.get(name)
def scan():
    r.keys("wallet:*")
"""
# A patch cannot edit UTF-16, so this group is left to rename by hand.
BY_HAND = """import redis.clients.jedis.JedisCluster;
class Teams {
    void swap(JedisCluster jedis, String id) { jedis.rename("team:" + id + ":a", "team:" + id + ":b"); }
}
""".encode("utf-16")
# Many times what it takes, so that only a change in how the work grows fails on a busy machine.
SLOWEST_SECONDS = 10


def thousand_families() -> str:
    """One group of 50 families, 100 groups of two, and 750 families on their own."""
    calls = [f'r.rename(f"user:{{id}}:step{n}", f"user:{{id}}:step{n + 1}")' for n in range(49)]
    calls += [f'r.rename(f"pair{n}:{{id}}:new", f"pair{n}:{{id}}:old")' for n in range(100)]
    calls += [f'r.get(f"single{n}:{{id}}")' for n in range(750)]
    return CLIENT + "".join(f"def call{n}(id):\n    {call}\n" for n, call in enumerate(calls))


def the_example(page: Page) -> None:
    expect(page.locator("#totals b")).to_have_text(["0", "5", "0"])
    expect(page.get_by_text("Stored keys must be migrated")).to_be_visible()
    expect(page.get_by_text("sampled from templates, not from traffic")).to_be_visible()
    expect(page.locator("#refused")).to_be_hidden()
    expect(page.locator(".group .badge")).to_have_text("In the patch")
    cart = page.locator(".picture tr", has_text=":cart")
    expect(cart.locator("code")).to_have_text(["user:<user_id>:cart", "user:{<user_id>}:cart"])
    expect(cart.get_by_role("img", name="used")).to_have_count(1)
    expect(page.locator(".family", has_text=":cart").locator("svg")).to_have_count(2)
    expect(page.locator(".family", has_text="top-spenders").get_by_label("1 sample key in 1 slot")).to_be_visible()


def the_keyboard(page: Page) -> None:
    page.get_by_role("link", name="Families").press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("sadd shop.py")
    expect(page.get_by_role("status")).to_have_text("1 of 6 families")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".excerpts")).to_contain_text('return "user:%d:cart" % user_id')
    page.keyboard.press("Space")
    expect(page.locator(".excerpts")).to_have_count(0)
    page.get_by_role("searchbox").fill("no-such-key")
    expect(page.locator(".family")).to_have_count(0)


def light_and_dark(page: Page) -> None:
    def brightness(style: str) -> float:
        colour = page.evaluate("style => getComputedStyle(document.body)[style]", style)
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    page.emulate_media(color_scheme="light")
    assert brightness("backgroundColor") > 200 and brightness("color") < 60
    page.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < 60 and brightness("color") > 200


def markup_stays_text(page: Page) -> None:
    expect(page.locator(".picture").first).to_contain_text(MARKUP)
    page.get_by_role("searchbox").fill("<img")
    expect(page.locator(".family")).to_have_count(2)
    page.locator(".toggle").first.click()
    expect(page.locator(".excerpts")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)


def every_section(page: Page) -> None:
    expect(page.locator("#needs-tag")).to_contain_text("Not in the patch: ")
    expect(page.locator("#refused")).to_contain_text("wallet:<payer> and wallet:<payee>")
    expect(page.locator("#cures")).to_contain_text('delete("red", "green")')
    expect(page.locator("#other")).to_contain_text("partial-scan")
    expect(page.locator("#untraced")).to_contain_text("r.get(name)")
    expect(page.locator("#caution")).to_be_visible()
    page.locator("#settled summary").press("Enter")
    expect(page.locator("#settled .picture")).to_contain_text("order:{<order_id>}:paid")


def fits_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator(".toggle").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def stays_quick(page: Page) -> None:
    start = time.monotonic()
    page.reload()
    expect(page.get_by_role("status")).to_have_text("1,000 of 1,000 families")
    page.locator("#needs-tag > .more").click()
    expect(page.locator(".group")).to_have_count(101)
    expect(page.locator(".group").first.locator(".dot")).to_have_count(98)
    page.locator("#more button").click()
    expect(page.locator(".family")).to_have_count(1000)
    expect(page.locator(".toggle").nth(50)).to_be_focused()
    page.locator("#search").fill("single749:")
    expect(page.locator(".family")).to_have_count(1)
    assert time.monotonic() - start < SLOWEST_SECONDS


def nothing_to_plan(page: Page) -> None:
    expect(page.locator("#lead")).to_contain_text("The plan renames nothing.")
    expect(page.locator("#migration")).to_be_hidden()


def write_page(slotlint: Path, project: Path, files: dict[str, bytes]) -> Path:
    project.mkdir()
    for name, content in files.items():
        (project / name).write_bytes(content)
    command = [str(slotlint), "plan", "--root", ".", "--format", "html"]
    path = project / "plan.html"
    path.write_bytes(subprocess.run(command, cwd=project, stdout=subprocess.PIPE, check=True).stdout)
    return path


def passes(browser: Browser, path: Path, check: Callable[[Page], None]) -> bool:
    """Any request but the page's own, any console message, error or dialog fails the check too."""
    faults: list[str] = []
    requests: set[str] = set()
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.add(request.url))
        page.on("console", lambda message: faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"error: {error}"))
        page.on("dialog", lambda dialog: faults.append(f"dialog: {dialog.message}"))
        try:
            page.goto(path.as_uri())
            policy = page.locator("meta[http-equiv=Content-Security-Policy]")
            expect(policy).to_have_attribute("content", re.compile("^default-src 'none'"))
            check(page)
        except Exception:  # noqa: BLE001 - a check that breaks has failed, and the others still run
            faults.append(traceback.format_exc())
    faults += [f"request: {url}" for url in requests - {path.as_uri()}]
    print("FAIL" if faults else "ok", f"{path.parent.name}: {check.__name__}", *faults, flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slotlint", type=Path, metavar="BINARY")
    slotlint = parser.parse_args().slotlint.resolve()
    chromium = shutil.which("chromium")
    if chromium is None:
        parser.error("chromium is not on PATH")
    shop = {path.name: path.read_bytes() for path in SHOP.glob("*/*.*")}
    mixed = {"app.py": EVERY_SECTION.encode(), "Teams.java": BY_HAND}
    projects = (
        ("shop", shop, [the_example, the_keyboard, light_and_dark, fits_a_phone]),
        ("mixed", mixed, [markup_stays_text, every_section, fits_a_phone]),
        ("large", {"app.py": thousand_families().encode()}, [stays_quick, fits_a_phone]),
        ("empty", {"app.py": b""}, [nothing_to_plan]),
    )
    results = []
    with tempfile.TemporaryDirectory(prefix="slotlint-page-") as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        for name, files, checks in projects:
            path = write_page(slotlint, Path(scratch, name), files)
            results += [passes(browser, path, check) for check in checks]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
