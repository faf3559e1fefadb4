import crepe
from crepe_demos import archery
from crepe_demos.common import Records


def test_archery_appends_each_final_score_to_store(tmp_path):
    for _ in range(2):
        scene = crepe.Scene()
        scene.spawn(Records(crepe.Store("demos", folder=tmp_path)))
        archery.build(scene)
        archery.autoplay(scene)
        scene.step(60 * archery.SECONDS)
    assert len(crepe.Store("demos", folder=tmp_path)["top scores"]) == 2
