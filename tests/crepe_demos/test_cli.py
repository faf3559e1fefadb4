import re

import PIL.Image
import pytest

from crepe_demos import cli

EXPECTED_REPORTS = {
    "artillery": ["grenade", "Red", "wins"],
    "platformer": ["A bat falls", "Reached the flag"],
    "grenades": ["player: grenade goes off 0.000 m", "crates have toppled", "banker: throws"],
    "balls": ["Slung a", "all at rest"],
    "archery": ["scores", "Final score"],
    "range": ["9 mm pistol", "stops in concrete", "ricochet"],
    "storm": ["50,000 bullets in flight"],
    "demolition": ["direct blast", "flowing blast", "barrel", "door"],
    "squad": ["falls", "A chain of", "Winner"],
    "sandbox": ["An arrow", "Fires the grenade"],
    "flood": ["digs", "crates are past the dam"],
}
"""Substrings of each demo's autoplay output."""


def test_main_without_arguments_lists_every_demo(capsys):
    cli.main([])
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert names == list(EXPECTED_REPORTS)


@pytest.mark.parametrize("name", cli.DEMOS)
def test_main_without_display_prints_same_reports_as_headless_autoplay(name, capsys, monkeypatch):
    monkeypatch.setattr("crepe.has_display", lambda: False)
    cli.main([name])
    notice, *lines = capsys.readouterr().out.splitlines()
    cli.main([name, "--headless"])
    assert "plays itself" in notice
    assert capsys.readouterr().out.splitlines() == lines
    assert [text for text in EXPECTED_REPORTS[name] if text not in "\n".join(lines)] == []


@pytest.mark.parametrize("name", cli.DEMOS)
def test_record_option_writes_non_blank_image(name, tmp_path):
    output_path = tmp_path / "frame.png"
    cli.main([name, "--record", str(output_path), "--seconds", "1"])
    with PIL.Image.open(output_path) as image:
        assert len(image.getcolors(10**6)) > 100


@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected_message"),
    [
        (["nope"], 2, "invalid choice: 'nope'"),
        (["grenades", "--headless", "--seconds", "-1"], 1, "--seconds .*-1"),
    ],
)
def test_main_exits_with_message_that_names_invalid_argument(
    arguments, exit_code, expected_message, capsys
):
    with pytest.raises(SystemExit, match=f"^{exit_code}$"):
        cli.main(arguments)
    assert re.search(expected_message, capsys.readouterr().err)


@pytest.mark.parametrize("name", cli.DEMOS)
def test_replay_option_reproduces_output_of_saved_run(name, tmp_path, capsys):
    replay_path = str(tmp_path / "run.replay")
    seconds = "1" if name == "storm" else "6"
    cli.main(
        [name, "--headless", "--seed", "3", "--seconds", seconds, "--save-replay", replay_path]
    )
    expected_output = capsys.readouterr().out
    cli.main(["--replay", replay_path, "--headless"])
    assert capsys.readouterr().out == expected_output
