"""The scenes by name. Each builds one variation from a seeded `rng`, runs it and checks it."""

from collections.abc import Callable
from random import Random

from benchmarks.quality import impacts, mechanisms, stacking
from benchmarks.quality.result import Result
from benchmarks.quality.world import WorldFactory

SCENES: dict[str, Callable[[WorldFactory, Random], Result]] = {
    "column": stacking.run_column,
    "high_gravity_column": stacking.run_high_gravity_column,
    "mass_ratio": stacking.run_mass_ratio,
    "pyramid": stacking.run_pyramid,
    "brick_wall": stacking.run_brick_wall,
    "plank_tower": stacking.run_plank_tower,
    "arch": stacking.run_arch,
    "card_house": stacking.run_card_house,
    "dominoes": stacking.run_dominoes,
    "incline": stacking.run_incline,
    "moving_platform": stacking.run_moving_platform,
    "billiard_cut": impacts.run_billiard_cut,
    "billiard_break": impacts.run_billiard_break,
    "elastic_balls": impacts.run_elastic_balls,
    "elastic_balls_with_gravity": impacts.run_elastic_balls_with_gravity,
    "elastic_pile": impacts.run_elastic_pile,
    "level_bounce": impacts.run_level_bounce,
    "head_on": impacts.run_head_on,
    "newtons_cradle": impacts.run_newtons_cradle,
    "bridge": mechanisms.run_bridge,
    "loaded_bridge": mechanisms.run_loaded_bridge,
    "chain": mechanisms.run_chain,
    "pendulum": mechanisms.run_pendulum,
    "cantilever": mechanisms.run_cantilever,
    "car_with_trailer": mechanisms.run_car_with_trailer,
    "catapult": mechanisms.run_catapult,
    "seesaw": mechanisms.run_seesaw,
    "crane": mechanisms.run_crane,
}
