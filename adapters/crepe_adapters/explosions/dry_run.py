"""Predicts delayed blasts and shrapnel, by simulating them in a lookahead."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from crepe import GameObject, Scene
from crepe_adapters.bullets.bullet_system import BulletHit, Bullets
from crepe_adapters.explosions.blast import Blast
from crepe_adapters.health import find_health

if TYPE_CHECKING:
    from crepe_adapters.explosions.explosives import Explosive

MAX_SIMULATED_SECONDS = 30.0
"""After this time, the explosives that are still waiting detonate at once."""


class _ChainTracker:
    """Adds to `first_blast` what follows from it, but not what other blasts and bullets do."""

    def __init__(
        self,
        scene: Scene,
        first_blast: Blast,
        arm_explosive: Callable[[GameObject], Explosive | None],
    ) -> None:
        self._scene = scene
        self._first_blast = first_blast
        self._arm_explosive = arm_explosive
        self._bullet_ids: set[int] = set()
        self._waiting: dict[GameObject, Explosive] = {}
        for blast in (first_blast, *first_blast.chain):
            self._add_effects(blast)
        scene.on(Blast, self._on_blast)
        scene.on(BulletHit, self._on_bullet_hit)

    def _add_effects(self, blast: Blast) -> None:
        self._bullet_ids.update(blast.shrapnel_ids)
        for hit in blast.hits:
            if hit.killed:
                self._add_victim(hit.object)

    def _add_victim(self, victim: GameObject) -> None:
        if victim.alive and (explosive := self._arm_explosive(victim)):
            self._waiting[victim] = explosive

    def _on_blast(self, blast: Blast) -> None:
        if blast.source in self._waiting:
            for link in (blast, *blast.chain):
                self._first_blast.chain.append(link)
                self._waiting.pop(link.source, None)  # type: ignore[arg-type]
                self._add_effects(link)
            blast.chain = []

    def _on_bullet_hit(self, event: BulletHit) -> None:
        if event.bullet in self._bullet_ids and (health := find_health(event.hit.object)):
            damages = self._first_blast.shrapnel_damage
            damages[health.owner] = damages.get(health.owner, 0.0) + event.hit.damage
            if health.dead:
                self._add_victim(health.owner)

    def _is_shrapnel_flying(self) -> bool:
        ids = self._scene.system(Bullets).ids if self._bullet_ids else np.zeros(0)
        return not self._bullet_ids.isdisjoint(ids.tolist())

    def run_chain(self) -> None:
        scene = self._scene
        end_time = scene.time + MAX_SIMULATED_SECONDS
        while True:
            waiting = [explosive for explosive in self._waiting.values() if explosive.active]
            if scene.time >= end_time and waiting:
                min(waiting, key=lambda explosive: explosive.delay).detonate()
            elif scene.time >= end_time or not (waiting or self._is_shrapnel_flying()):
                return
            scene.step()


def simulate_chain(
    scene: Scene,
    blast: Blast,
    apply_blast: Callable[[Blast], object],
    arm_explosive: Callable[[GameObject], Explosive | None],
) -> bool:
    """Fill in `blast` with all that follows from it. Return False if the scene cannot look ahead.

    `arm_explosive` returns the Explosive of an object that has been killed, if it is to detonate.
    """
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(scene.begin_lookahead(scripts=False))
        except RuntimeError:  # in a pymunk callback
            return False
        apply_blast(blast)
        _ChainTracker(scene, blast, arm_explosive).run_chain()
    return True
