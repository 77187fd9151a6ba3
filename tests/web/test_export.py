import subprocess
import sys
from datetime import date

from playwright.sync_api import expect

from tests.support.browser import export_html, show
from tests.support.past import facts
from verifleet.hosts.selection import parse_selector
from verifleet.policy.waivers import Waiver

HOSTS = {
    "old-1": facts("5.10.9", cgroup__mode="hybrid", swap__bytes=1 << 28, swap__kinds=["file"], root=False),
    "mid": facts("6.1.5", container=True, has__memory__peak=None, memory__limit=10**9),
    "new-1": facts("6.12.0", swap__bytes=3 << 29, swap__kinds=["file", "zram"], **{"program.gdb": True}),
    "new.2": facts("6.12.117", has__memory__peak=False, memory__limit="odd"),
    "candidate": facts("6.12.0", kernel__release="6.12.0-0.rc2.14.fc42.x86_64"),
    "vendor": facts("5.14.0", kernel__release="5.14.0-427.el9.x86_64"),
    "tuned": facts(
        config__HZ="1000", config__ZRAM=None, sysctl__vm__swappiness=0, x__fw="1.10", x__rack="a|b"
    ),
    "plain": facts(
        config__HZ="250", config__ZRAM="m", sysctl__vm__swappiness=60, x__fw="0", profile__k3s=False
    ),
    "unseen": facts(kernel__release="custom"),
}
SELECTORS = [
    *("mid", "new*", "*-1", "new?[12]", "new[!-]*", "new.*", "@none", "new*, root", "program.gdb"),
    *("root", "!root", "root=no", "container==TRUE", "swap.bytes", "!swap.kinds", "!memory.limit"),
    *("has.memory.peak", "!has.memory.peak", "has.memory.peak=false", "has.memory.peak!=true"),
    *("swap.bytes>0", "swap.bytes = 256MiB", "swap.bytes>=1.5G", "swap.bytes<268435457 bytes"),
    *("memory.limit=1GB", "memory.limit<1G", "memory.limit!=0", "swap.kinds=zram", "swap.kinds!=zram"),
    *("kernel.version=6.1", "kernel.version>6.1", "kernel.version<=6.12.0", "kernel.version!=6"),
    *("kernel.version>=6.2", "kernel.version=6.12.117.0", "kernel.release=6.1", "kernel.release<6.12-rc1"),
    *(
        f"kernel.release{sign}{release}"
        for sign in ("<", "<=", ">")
        for release in (
            *("6", "6.12", "6.12.0", "6.12-rc2", "6.12.0-rc10", "6.1.5-amd64.2", "6.1.5-arm64"),
            *("5.14.0-70", "5.14.0-427", "5.14.0-427.13", "5.14.0-427.el9", "5.14.0-427.el10"),
        )
    ),
    *("config.ZRAM", "!config.ZRAM", "config.ZRAM=n", "config.ZRAM!=y", "config.HZ>300", "config.HZ=250"),
    *(
        "sysctl.vm.swappiness",
        "sysctl.vm.swappiness=60",
        "sysctl.vm.swappiness<1K",
        "x.fw",
        "x.fw>1.9",
        "x.fw<2",
    ),
    *(
        "x.rack='a|b' | !root",
        "container | swap.bytes>1G, root",
        "!profile.k3s",
        "!cpu.count",
        "has.any.file",
    ),
    *("kernel.release='6.1.5-amd64'", "cgroup.mode!=v2", "cgroup.mode=v2, !container, swap.bytes=0"),
]
REFUSED = [
    "nobody",
    "kernel=6",
    "root>1",
    "cgroup.mode=v3",
    "swap.bytes>lots",
    "kernel.version=6.x",
    "kernel.release>el9",
    "!root=1",
    "root |",
    "config.HZ>fast",
]


def test_the_host_filter_chooses_what_on_would(page, past, tmp_path):
    past.run({host: {"v": "PASS"} for host in HOSTS}, seen=HOSTS)
    show(page, tmp_path, export_html(past.store))
    chosen = page.evaluate(
        """(texts) => Object.fromEntries(texts.map((text) => {
            const box = document.getElementById("on");
            box.value = text;
            box.dispatchEvent(new Event("input", { bubbles: true }));
            const hosts = [...document.querySelectorAll(".host:not([hidden]) a")].map((a) => a.textContent);
            return [text, box.ariaInvalid === "true" ? "refused" : hosts];
        }))""",
        SELECTORS + REFUSED,
    )
    assert chosen == dict.fromkeys(REFUSED, "refused") | {
        text: [host for host, seen in HOSTS.items() if parse_selector(text, HOSTS).matches(host, (), seen)]
        for text in SELECTORS
    }


def test_an_imported_result_is_marked_in_every_view(page, past, tmp_path):
    past.run({"far": {"v": "FAIL"}}, kind="import")
    show(page, tmp_path, export_html(past.store))
    expect(page.locator("#grid td")).to_have_class("FAIL imported")
    expect(page.locator("#failed li")).to_contain_text("v imported")
    page.click("#grid td")
    expect(page.locator("#detail header")).to_contain_text("FAIL imported")
    page.click("#grid tbody .label a")
    expect(page.locator("#readings path.imported, #history .imported")).to_have_count(2)
    page.click("#grid .host a")
    expect(page.locator("#detail header", has_text="Host")).to_contain_text("imported")


def test_a_waived_fail_says_so_and_is_still_a_fail(page, past, tmp_path):
    past.run({"h": {"known": "FAIL", "new": "FAIL"}})
    waiver = Waiver("known", "fix pending", "mm team", date(2027, 3, 1))
    show(page, tmp_path, export_html(past.store, waived={("known", "h"): waiver}))
    expect(page.locator("#grid td")).to_have_class(["FAIL waived", "FAIL"])
    expect(page.locator("#failed li")).to_contain_text(["new h", "known waived"])
    page.click("td.waived")
    expect(page.locator("#detail header")).to_contain_text("waived by mm team until 2027-03-01")


def test_cases_gaps_and_silent_hosts_have_their_views(page, past, tmp_path):
    suite = {"suite": "FAIL", "suite/a": "FAIL", "suite/b": "BLOCKED"}
    past.run({"h": suite, "down": {"suite": "UNREACHABLE"}}, printed=b"early\n" + b"." * 20_000 + b"\nlate")
    show(page, tmp_path, export_html(past.store))
    page.click(".fold")
    expect(page.locator("#grid td:not([class])")).to_have_count(2)
    page.locator(".case td.FAIL").click()
    expect(page.locator("#detail .command pre")).to_have_text("verifleet run suite --on h")
    page.click("#detail .attempt a")
    expect(page.locator("#detail summary")).to_contain_text("its end only")
    assert page.locator("#detail details pre").inner_text().strip(".") == "\nlate"
    page.locator(".case .label a").last.click()
    expect(page.locator("#where tr")).to_contain_text(["no", "unknown"])  # that case was skipped
    page.locator("#grid .host a").last.click()
    expect(page.locator("#detail")).to_contain_text("not probed in this run")


def test_a_large_grid_shows_the_right_cells_wherever_it_is_scrolled(page, past, tmp_path):
    cases = {f"s/{n}": "PASS" for n in range(49)}
    hosts = {f"h{n}": {"s": "PASS", **cases, "s/last": "FAIL" if n == 47 else "PASS"} for n in range(50)}
    past.run(hosts)
    show(page, tmp_path, export_html(past.store), "#open=s")
    failed, head = page.locator("#grid td.FAIL"), page.locator("#grid .host").nth(47)
    expect(failed).to_be_hidden()
    page.evaluate("() => document.querySelector('main').scrollTo(1e5, 1e5)")
    expect(failed).to_be_in_viewport()
    assert failed.bounding_box()["x"] == head.bounding_box()["x"]
    failed.click()
    expect(page.locator("#detail h2")).to_have_text("s/last on h47")
    page.keyboard.press("Escape")
    expect(failed).to_be_focused()
    for key in ("Home", "ArrowRight", *["PageUp"] * 3):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_accessible_name("s/4 on h0: PASS")
    expect(page.locator(":focus")).to_be_in_viewport(ratio=1)
    page.fill("#on", "h4?")
    page.click("#disagree")
    expect(page.locator("#grid td:visible")).to_have_count(20)  # the case, under its suite
    assert failed.bounding_box()["x"] == head.bounding_box()["x"]


def test_writing_the_file_does_not_load_the_server():
    check = "import sys, verifleet.web.export, verifleet.web.signoff; print('starlette' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"
