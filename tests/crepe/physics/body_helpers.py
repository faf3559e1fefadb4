"""Bodies for the physics tests."""

from crepe import BoxCollider, CircleCollider, Material, Rigidbody


def spawn_box_body(scene, at=(0, 0.5), material=None, **settings):
    """Spawn a 1 m square, and return its Rigidbody."""
    collider = BoxCollider(1, 1, material=material or Material())
    return scene.spawn(Rigidbody(**settings), collider, at=at)[Rigidbody]


def spawn_point_mass(scene, at, *components, mass=1.0, **settings):
    """Spawn a circle of radius 5 cm, and return its object."""
    return scene.spawn(Rigidbody(mass, **settings), CircleCollider(0.05), *components, at=at)


def spawn_typed_box(scene, at, **settings):
    """Spawn a 1 m square whose pymunk collision type is 1, and return its object."""
    box = scene.spawn(Rigidbody(**settings), BoxCollider(1, 1), at=at)
    box[BoxCollider].pymunk[0].collision_type = 1
    return box
