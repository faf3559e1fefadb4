import PIL.Image

from crepe_demos import art


def test_draw_tileset_matches_saved_image():
    with PIL.Image.open(art.LEVELS / "tiles.png") as saved_image:
        assert saved_image.tobytes() == art.draw_tileset().tobytes()
