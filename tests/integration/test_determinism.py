"""A game's result depends only on its seed."""

GAME_SOURCE = """
    import crepe
    from crepe import BoxCollider, CircleCollider, Rigidbody

    scene = crepe.Scene(seed=SEED)
    scene.spawn(BoxCollider(12, 1))

    def spawn_body():
        shape = scene.random.choice([BoxCollider(0.5, 0.4), CircleCollider(0.3)])
        scene.spawn(Rigidbody(), shape, at=(scene.random.uniform(-2, 2), 4))

    @scene.on(crepe.CollisionEnter)
    def destroy_at_random(hit):
        if scene.random.random() < 0.1 and hit.other.alive and Rigidbody in hit.other:
            hit.other.destroy()

    scene.every(0.05, spawn_body)
    while scene.steps < 400:
        scene.advance(FRAME_SECONDS)
        scene.raycast((0, 9), (0, -9))
    print(scene.state_hash())
"""


def test_state_hash_is_independent_of_process_and_frame_rate(run_python):
    def run_game(seed, frame_rate, hash_seed):
        code = GAME_SOURCE.replace("SEED", str(seed)).replace("FRAME_SECONDS", f"1 / {frame_rate}")
        return run_python(code, PYTHONHASHSEED=hash_seed)

    expected_hash = run_game(seed=1, frame_rate=30, hash_seed="1")
    assert run_game(seed=1, frame_rate=144, hash_seed="2") == expected_hash
    assert run_game(seed=2, frame_rate=30, hash_seed="1") != expected_hash
