"""The manual's examples and links, the generated reference, and the doctests."""

import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import PIL.Image
import pytest

import crepe
import crepe_adapters
from docs import make_reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def extract_examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


EXAMPLE_PAGES = [page for page in PAGES if extract_examples(page)]


def get_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_headless(build, title="", size=(64, 64), **options):
    """A replacement for `crepe.run` that injects one click and simulates three seconds."""
    scene = crepe.Scene(**options)
    build(scene)
    scene.input.click((4, 1))
    for _ in range(180):
        scene.advance(1 / 60)
    return scene


@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=lambda page: page.name)
def test_page_examples_run_as_one_program(page, run_python, tmp_path):
    PIL.Image.new("RGBA", (16, 16), "red").save(tmp_path / "hero.png")
    prelude = ["import crepe", inspect.getsource(run_headless), "crepe.run = run_headless"]
    examples = extract_examples(page)
    test_calls = re.findall(r"^def (test_\w+\(\))", "\n".join(examples), re.MULTILINE)
    run_python("\n".join([*prelude, *examples, *test_calls]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_resolve_to_files_and_anchors(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            assert anchor in get_anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_tables_have_header_rows(page):
    assert "\n\n|--" not in page.read_text(encoding="utf-8")


def test_reference_matches_generator_output():
    assert make_reference.OUTPUT_PATH.read_text(encoding="utf-8") == make_reference.render_page()


def test_reference_has_no_undocumented_entries():
    assert make_reference.list_undocumented_entries() == []


@pytest.mark.parametrize(
    "expected_text",
    [
        "### `load_sound(path: PathLike) -> Sound`",
        "### `Emitter(kind: Particles, rate: float = 20.0)`",
        "- `apply_torque(torque: float) -> None`",
        "- `position: Vec2`",
        "- `bounce: float = 0.0`",
        "- `lock_rotation: bool = False`",
        "- `follow: GameObject | None`",
        "`break_force: float`",
        "### `ARROW: Ball`",
        "### `Tile = tuple[int, int]`",
    ],
)
def test_reference_shows_types_and_defaults(expected_text):
    assert expected_text in make_reference.render_page()


@pytest.mark.parametrize("package", [crepe, crepe_adapters], ids=lambda package: package.__name__)
def test_doctests_pass(package):
    modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    module_names = [module.name for module in modules if "_pyglet" not in module.name]
    results = [doctest.testmod(importlib.import_module(name)) for name in module_names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
