import subprocess
import sys
import textwrap
import tomllib

import PIL.Image
import pytest

import crepe
from crepe.cli.live_reload import replay_input
from crepe.cli.main import main

MAIN = "from crepe.cli.main import main; main()"


def test_new_writes_a_project_whose_test_passes(tmp_path):
    directory = tmp_path / "Zoë's Game 2"
    main(["new", str(directory)])
    pyproject = tomllib.loads((directory / "pyproject.toml").read_text(encoding="utf-8"))
    assert pyproject["project"]["name"] == "zo-s-game-2"
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=directory, capture_output=True, text=True
    )
    assert "1 passed" in process.stdout


def test_new_refuses_a_directory_that_has_files(tmp_path):
    (tmp_path / "game.py").write_text("mine")
    with pytest.raises(SystemExit, match="is not empty"):
        main(["new", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_run_rejects_a_missing_file(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", str(tmp_path / "game.py")])
    assert "game.py is not a file" in capsys.readouterr().err


def test_run_executes_the_script_as_main_with_its_arguments(tmp_path, run_python):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "rules.py").write_text("SPEED = 3")
    (tmp_path / "source" / "play.py").write_text(
        "import sys, crepe, rules\n"
        "print(__name__, sys.argv[1:], rules.SPEED, crepe.asset_path('a.png').parent.name)"
    )
    output = run_python(
        "from crepe.cli.main import main; main(['run', 'source/play.py', '--', '--level', '2'])"
    )
    assert output == "__main__ ['--level', '2'] 3 source\n"


def test_replay_input_reaches_the_same_state_through_a_pause():
    def create_scene():
        scene = crepe.Scene()
        recording = crepe.Replay.record(scene)
        scene.on(crepe.KeyDown, lambda _: setattr(scene, "paused", not scene.paused))
        scene.on(crepe.Click, lambda click: scene.spawn(crepe.Rigidbody(), at=click.position))
        return scene, recording

    scene, recording = create_scene()
    for frame in range(100):
        if frame % 9 == 0:
            scene.input.click((frame, 0))
        if frame in (20, 50, 90):
            scene.input.tap("p")
        scene.advance(1 / 45)
    for _ in range(2):
        new_scene, new_recording = create_scene()
        replay_input(new_scene, recording)
        assert (new_scene.state_hash(), new_scene.paused) == (scene.state_hash(), True)
        recording = new_recording


@pytest.mark.window
def test_new_game_plays_in_a_window(start_game, tmp_path):
    main(["new", str(tmp_path / "coins")])
    game = start_game(MAIN, "run", "coins/game.py")
    game.focus_window("Coins")
    coin_pixel, gold = (498, 605), (224, 168, 0)
    game.wait_for_pixel(coin_pixel, gold)
    game.run_xdotool("keydown", "Right")
    game.wait_until(lambda screen: screen.getpixel(coin_pixel) != gold, "the coin is collected")
    game.run_xdotool("keyup", "Right", "key", "Escape")
    assert game.wait_for_exit() == 0


@pytest.mark.window
def test_reload_replays_the_input_with_new_code_and_survives_errors(start_game, tmp_path):
    directory = tmp_path / "source"
    directory.mkdir()
    rules_path, image_path = directory / "rules.py", directory / "block.png"
    rules_path.write_text("POINTS = 1")
    PIL.Image.new("RGB", (4, 4), "red").save(image_path)
    program = """
        import crepe
        import rules

        def build(scene):
            scene.spawn(crepe.Camera(), crepe.Sprite("block.png", 99))
            score = 0

            @scene.on(crepe.KeyDown)
            def handle_key(event):
                nonlocal score
                if event.key == "q":
                    scene.quit()
                score += rules.POINTS // (1 if event.key == "a" else rules.DIVISOR)
                print(score)

        crepe.run(build, "reloaded", (400, 300))
    """
    (directory / "play.py").write_text(textwrap.dedent(program))
    red, blue, error_color, pixel = (255, 0, 0), (0, 0, 255), (58, 16, 20), (5, 295)
    game = start_game(MAIN, "run", "source/play.py", "--reload")
    game.focus_window("reloaded")
    game.wait_for_pixel(pixel, red)
    game.run_xdotool("key", "a", "key", "a")
    assert game.read_values(2) == [1, 2]
    rules_path.write_text("POINTS = 5")
    assert game.read_values(2) == [5, 10]
    rules_path.write_text("POINTS = (")
    game.wait_for_pixel(pixel, error_color)
    rules_path.write_text("POINTS = 7")
    assert game.read_values(2) == [7, 14]
    game.wait_for_pixel(pixel, red)
    PIL.Image.new("RGB", (4, 4), "blue").save(image_path)
    assert game.read_values(2) == [7, 14]
    game.wait_for_pixel(pixel, blue)
    game.run_xdotool("key", "b")  # the handler raises
    game.wait_for_pixel(pixel, error_color)
    rules_path.write_text("POINTS = 8; DIVISOR = 2")
    assert game.read_values(3) == [8, 16, 20]
    game.wait_for_pixel(pixel, blue)
    game.run_xdotool("key", "q")
    assert game.wait_for_exit() == 0


@pytest.mark.window
def test_reload_starts_from_the_original_saves_and_follows_the_focus(start_game, tmp_path):
    program = """
        import crepe

        store = crepe.Store("reload test")

        def build(scene):
            level = store.get("level", 0)
            scene.on(crepe.FocusChanged, lambda event: print(event.focused))

            @scene.on(crepe.KeyDown)
            def finish_level(event):
                nonlocal level
                level = store["level"] = level + 1
                print((level, scene.replaying))

        crepe.run(build, "reloaded", (400, 300))
    """
    path = tmp_path / "source" / "play.py"
    path.parent.mkdir()
    path.write_text(textwrap.dedent(program))
    game = start_game(MAIN, "run", "source/play.py", "--reload")
    game.focus_window("reloaded")
    game.run_xdotool("key", "n")
    assert game.read_value() == (1, False)
    game.remove_focus()
    assert game.read_value() is False
    path.write_text(path.read_text() + "\n")
    assert game.read_values(2) == [(1, True), False]
    game.focus_window("reloaded")
    game.run_xdotool("key", "n")
    assert game.read_values(2) == [True, (2, False)]
