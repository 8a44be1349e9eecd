"""The site that `make docs` builds, and the dashboard, in Chromium with no network."""

import dataclasses
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import ROOT
from opweave_bench.results import Result, Run

SITE = ROOT / "build/docs"
RESULTS = [
    Result("elementwise", "Add", "float32", "dense", 1024, 1e-6, {"torch": 4e-6}, 5e-7, 12288),
    Result("elementwise", "Add", "float16", "dense", 1024, 1e-6, {"torch": 1e-6}, 5e-7, 6144, device="cuda"),
    Result("elementwise", "Neg", "float32", "</script><b>", 1024, 2e-6, {"torch": 1e-6}, 5e-7, 8192),
    Result("models", "MiniLM", "float32", "1 x 16", 0, 1e-3, {"onnxruntime": 2e-3}),
]


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def page(request):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": request.param, "height": 800}, offline=True)
        problems = []
        page.on("pageerror", problems.append)
        page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
        yield page
        browser.close()
    assert problems == []


def assert_fits_the_window(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_pages_render_and_the_filters_work(page, cli, tmp_path):
    page.goto((SITE / "operator/Softsign.html").as_uri())
    expect(page.locator("h1")).to_contain_text("Softsign")
    fractions = page.locator("mfrac").all()
    assert len(fractions) > 1  # The formula's, and its gradient's.
    for fraction in fractions:
        numerator, denominator = (part.bounding_box() for part in fraction.locator(":scope > *").all())
        assert numerator["y"] < denominator["y"]
    assert_fits_the_window(page)
    page.goto((SITE / "search.html").as_uri() + "?q=MulMulSigmoid")
    expect(page.locator(".search a").first).to_have_text("MulMulSigmoid", timeout=20_000)

    machine = {"date": "2026-01-01", "processor": "a CPU", "instruction_set": "avx2", "threads": 2}
    Run(RESULTS, machine).save(tmp_path / "now.json")
    Run([dataclasses.replace(item, ours=1e-6) for item in RESULTS[:3]], machine).save(tmp_path / "old.json")
    status, output, _ = cli(
        "dashboard", tmp_path / "now.json", "--baseline", tmp_path / "old.json", "-o", tmp_path / "page.html"
    )
    assert (status, "Neg" in output, "Add" in output) == (0, True, False)
    page.goto((tmp_path / "page.html").as_uri())
    rows, points = page.locator("#cases tbody tr"), page.locator("#leads .point")
    expect(rows).to_have_count(3)
    expect(page.locator("#cases .loss")).to_contain_text("Neg float32 </script><b>")
    expect(page.locator("#comparison .loss")).to_contain_text("regression")
    expect(page.locator("#throughput .legendtext").first).to_have_text("limit")
    assert_fits_the_window(page)
    for name, choice, count in [
        ("operator", "Add", 2),
        ("device", "cuda", 1),
        ("device", "all", 2),
        ("element_type", "float32", 1),
        ("suite", "models", 1),
    ]:
        page.select_option(f"select[name={name}]", label=choice)
        expect(rows).to_have_count(count)
        expect(points).to_have_count(count)
    expect(rows).to_contain_text("MiniLM")
    page.set_input_files("#baseline", tmp_path / "now.json")
    expect(page.locator("#comparison-note")).to_contain_text("0 of 1 cases")


def test_the_dashboard_maps_the_leads_by_shape_for_each_instruction_set(page, cli, tmp_path):
    results = [
        Result(f"shapes on {name}", operator, "float32", f"{kind}: [n]", 1024, 1e-6, {"onnxruntime": time})
        for name in ("avx2", "avx512")
        for operator, kind, time in [("Add", "typical", 4e-6), ("<b>Neg", "rows of 3", 5e-7)]
    ]
    Run([*RESULTS, *results], {}).save(tmp_path / "now.json")
    assert cli("dashboard", tmp_path / "now.json", "-o", tmp_path / "page.html")[0] == 0
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#shapes-section")).to_be_hidden()
    page.select_option("select[name=suite]", label="all")
    expect(page.locator("#shapes .hm")).to_have_count(2)
    expect(page.locator("#shapes .ytick", has_text="<b>Neg")).to_be_visible()
    assert page.evaluate("document.getElementById('shapes').data[0].z") == [[-1, None], [None, 2]]
    assert_fits_the_window(page)
