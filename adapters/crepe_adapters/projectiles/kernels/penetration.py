"""Ray marching with a linear energy-loss penetration model, for hitscan, bullets and arrows.

The inputs are a PROJECTILE row and the solid intervals along its path. The outputs are HIT rows.
A material absorbs kinetic energy in proportion to its strength and to the path length inside it.
Where colliders overlap, only the strongest absorbs. A projectile with an elevation keeps that
elevation while it is inside a solid.
"""

import math

from crepe.kit import (
    SHAPE,
    Filter,
    Record,
    dot,
    first_hit,
    get_elevation_range,
    get_shape_index,
    helper,
    length,
    row,
    unit,
)
from crepe.table import Records
from crepe_adapters.common.ammo_layout import AMMO
from crepe_adapters.fluid_volumes.kernels.queries import FluidVolumeSpan, integrate_water_drag
from crepe_adapters.projectiles.kernels.layout import (
    EMBEDDED,
    LANDED,
    PENETRATED,
    RICOCHETED,
    STOPPED,
    UNFINISHED,
)
from crepe_adapters.projectiles.kernels.ray_intervals import (
    SURFACE_TOLERANCE,
    Ray,
    find_solid_intervals,
)

_TANGENT_RETENTION = 0.75  # the fraction of the tangential speed that a ricochet keeps
_RICOCHET_RESTITUTION = 0.3  # the fraction of the normal speed that it keeps
_MIN_GROUND_RICOCHET_SPEED = 4.0  # m/s
_MAX_SEGMENTS = 100_000  # straight segments in one sweep
_MAX_RICOCHETS = 16  # off shapes, in one sweep


@helper
def _get_hit_record(hits: Records, index: int) -> Record:
    """Clamp `index` to the last row. After an overflow, the caller grows `hits` and retries."""
    return hits[min(index, len(hits) - 1)]


@helper
def _find_rule_index(world: Record, ammo: Record, shape_index: int) -> int:
    """Return the index of the rule of `ammo` for the shape's material, or -1."""
    material_key = row(SHAPE, world.shapes, shape_index).material
    for index in range(ammo.rule_count):
        if ammo.rule_material_keys[index] == material_key:
            return index
    return -1


@helper
def _begin_hit(
    world: Record,
    projectile: Record,
    ray: Ray,
    interval: Record,
    hit: Record,
    speed: float,
    is_exposed: bool,
) -> tuple[float, complex, int]:
    """Write the entry fields of `hit`, and apply a rule or a ricochet at the interval's surface.

    Only a surface that `is_exposed`, with no solid in front of it, can cause a ricochet. Returns
    the speed, the direction and the outcome so far.
    """
    ammo = row(AMMO, projectile.ammo_address, 0)
    direction = ray.direction
    normal = interval.entry_normal
    damage_fraction = projectile.damage_scale * min(speed / projectile.muzzle_speed, 1.0) ** 2
    hit.shape_index = interval.shape_index
    hit.entry = ray.origin + direction * interval.entry_distance
    hit.normal = normal
    hit.speed_in = speed
    hit.damage = ammo.damage * damage_fraction
    hit.impulse = 0j
    hit.direction = direction
    hit.projectile_id = projectile.id
    hit.ammo_address = projectile.ammo_address
    hit.instigator_serial = projectile.instigator_serial
    hit.elevation = projectile.elevation
    hit.vertical_speed = projectile.vertical_speed

    rule_index = _find_rule_index(world, ammo, interval.shape_index)
    if rule_index >= 0:
        interval.strength = 0.0  # the rule replaces the loss by thickness
        damage_fraction -= ammo.rule_damage_losses[rule_index]
        speed_fraction = speed / projectile.muzzle_speed - ammo.rule_speed_losses[rule_index]
        if damage_fraction > 1e-9 and speed_fraction > ammo.rule_min_speeds[rule_index] + 1e-9:
            projectile.damage_scale = damage_fraction / min(speed_fraction, 1.0) ** 2
        else:
            speed_fraction = 0.0
            projectile.damage_scale = 0.0
        exit_speed = speed_fraction * projectile.muzzle_speed
        hit.impulse = direction * ammo.mass * (speed - exit_speed)
        return exit_speed, direction, PENETRATED if speed_fraction else STOPPED

    grazing_sine = -dot(direction, normal)
    is_grazing = grazing_sine < ammo.ricochet_sine and interval.strength >= ammo.ricochet_strength
    if is_exposed and (is_grazing or interval.strength >= ammo.impenetrable_strength):
        tangential = (direction + normal * grazing_sine) * _TANGENT_RETENTION
        reflected = tangential + normal * (grazing_sine * _RICOCHET_RESTITUTION)  # per unit speed
        hit.impulse = (direction - reflected) * (ammo.mass * speed)
        hit.damage *= 1.0 - dot(reflected, reflected)
        return speed * length(reflected), unit(reflected), RICOCHETED
    return speed, direction, PENETRATED


@helper
def _end_hit(
    hit: Record, ray: Ray, interval: Record, distance: float, speed: float, outcome: int
) -> None:
    """Write the exit fields of `hit`, for a projectile that is `distance` along `ray`."""
    hit.exit = ray.origin + ray.direction * distance
    hit.exit_normal = interval.exit_normal
    hit.thickness = distance - interval.entry_distance
    hit.speed_out = speed
    hit.outcome = outcome


@helper
def _march_intervals(
    world: Record,
    projectile: Record,
    ray: Ray,
    intervals: Records,
    speed: float,
    max_entry_distance: float,
    max_distance: float,
    hits: Records,
    hit_count: int,
) -> tuple[int, float, float, complex, int]:
    """Penetrate the `intervals` that start within `max_entry_distance`, and those adjoining them.

    The outcome is UNFINISHED if the projectile is still inside one at `max_distance`. Returns the
    new `hit_count`, the distance travelled, the speed, the direction and the outcome.
    """
    ammo = row(AMMO, projectile.ammo_address, 0)
    direction = ray.direction
    outcome = PENETRATED
    distance = 0.0
    entered_count = 0
    open_count = 0  # of intervals that contain the projectile
    absorbing_index = -1  # of the interval that last slowed it
    while outcome == PENETRATED:
        has_next = entered_count < len(intervals)
        next_entry = intervals[entered_count].entry_distance if has_next else math.inf
        if next_entry <= distance + SURFACE_TOLERANCE or (
            not open_count and next_entry <= max_entry_distance
        ):
            interval = intervals[entered_count]
            is_exposed = not open_count and (distance < next_entry or not entered_count)
            absorbing_index = entered_count
            distance = max(distance, next_entry)
            interval.hit_index = hit_count
            hit = _get_hit_record(hits, hit_count)
            speed, direction, outcome = _begin_hit(
                world, projectile, ray, interval, hit, speed, is_exposed
            )
            entered_count += 1
            open_count += 1
            hit_count += 1
            continue
        if not open_count:
            return hit_count, max(distance, max_entry_distance), speed, direction, PENETRATED

        # The strongest open interval absorbs energy up to the next entry or exit.
        boundary = min(next_entry, max_distance)
        absorbing_index = -1
        for index in range(entered_count):
            interval = intervals[index]
            if interval.hit_index >= 0:
                boundary = min(boundary, interval.exit_distance)
                if absorbing_index < 0 or interval.strength > intervals[absorbing_index].strength:
                    absorbing_index = index
        loss_per_metre = ammo.resistance * intervals[absorbing_index].strength  # of squared speed
        previous_speed = speed
        if loss_per_metre * (boundary - distance) >= speed**2 * (1 - 1e-12):
            distance += speed**2 / loss_per_metre
            speed = 0.0
            outcome = STOPPED
        else:
            speed = math.sqrt(speed**2 - loss_per_metre * (boundary - distance))
            distance = boundary
        hit = _get_hit_record(hits, intervals[absorbing_index].hit_index)
        hit.impulse += direction * ammo.mass * (previous_speed - speed)

        for interval in intervals[: entered_count if speed else 0]:
            if interval.hit_index >= 0 and interval.exit_distance <= distance + SURFACE_TOLERANCE:
                hit = _get_hit_record(hits, interval.hit_index)
                _end_hit(hit, ray, interval, interval.exit_distance, speed, PENETRATED)
                interval.hit_index = -1
                open_count -= 1
        if speed and distance >= max_distance:
            outcome = UNFINISHED

    for index in range(entered_count):
        interval = intervals[index]
        if interval.hit_index >= 0:
            hit_outcome = EMBEDDED if outcome == STOPPED and index != absorbing_index else outcome
            hit = _get_hit_record(hits, interval.hit_index)
            _end_hit(hit, ray, interval, distance, speed, hit_outcome)
    return hit_count, distance, speed, direction, outcome


@helper
def _stop_on_horizontal_surface(
    projectile: Record, hit: Record, shape_index: int, outcome: int
) -> None:
    """Stop a projectile at its position: on the ground, or on the top or underside of a shape."""
    ammo = row(AMMO, projectile.ammo_address, 0)
    speed = math.hypot(length(projectile.velocity), projectile.vertical_speed)
    speed_fraction = min(speed / projectile.muzzle_speed, 1.0)
    hit.shape_index = shape_index
    hit.outcome = outcome
    hit.entry = hit.exit = projectile.position
    hit.direction = unit(projectile.velocity)
    hit.normal = hit.exit_normal = -hit.direction
    hit.thickness = 0.0
    hit.speed_in = speed
    hit.speed_out = 0.0
    hit.damage = ammo.damage * projectile.damage_scale * speed_fraction**2
    hit.impulse = projectile.velocity * ammo.mass
    hit.velocity = 0j
    hit.projectile_id = projectile.id
    hit.ammo_address = projectile.ammo_address
    hit.instigator_serial = projectile.instigator_serial
    hit.elevation = projectile.elevation
    hit.vertical_speed = projectile.vertical_speed
    projectile.time_to_live = 0.0


@helper
def _try_ground_ricochet(projectile: Record) -> bool:
    """Reflect the projectile and return True, if it hits the ground fast and at a grazing angle."""
    ammo = row(AMMO, projectile.ammo_address, 0)
    speed = math.hypot(length(projectile.velocity), projectile.vertical_speed)
    is_grazing = -projectile.vertical_speed < ammo.ricochet_sine * speed
    if not (is_grazing and speed > _MIN_GROUND_RICOCHET_SPEED):
        return False
    projectile.velocity = projectile.velocity * _TANGENT_RETENTION
    projectile.vertical_speed = -projectile.vertical_speed * _RICOCHET_RESTITUTION
    return True


@helper
def _enters_horizontal_surface(world: Record, projectile: Record, shape: int) -> bool:
    """Return whether the projectile enters `shape` through its top or its underside."""
    bottom, top = get_elevation_range(world, shape)
    surface_elevation = top if projectile.vertical_speed < 0.0 else bottom
    is_on_surface = abs(projectile.elevation - surface_elevation) < SURFACE_TOLERANCE
    return bool(projectile.vertical_speed and is_on_surface)


@helper
def sweep_projectile(
    world: Record,
    query_filter: Filter,
    volumes: FluidVolumeSpan,
    projectile: Record,
    duration: float,
    is_fixed_step: bool,
    hits: Records,
    hit_count: int,
) -> int:
    """Move `projectile` for `duration` seconds, append its hits, and return the new `hit_count`.

    With `is_fixed_step`, it is swept against the motion of bodies over the last step, and it never
    ends the sweep moving inside a shape: it continues until it exits or stops. Otherwise bodies
    are stationary, and it travels for no longer than `duration`. A projectile that stops has a
    `time_to_live` of 0.

    The loop is one function because each further level of helpers is optimised again by LLVM.
    """
    layer_mask, includes_sensors, ignored_count, _, _ = query_filter
    volume_count = volumes.row_count
    remaining_fraction = 1.0  # of `duration`
    ricochet_count = 0
    for _ in range(_MAX_SEGMENTS):
        # Find the first shape on the rest of the path. `start` includes that shape's displacement.
        remaining_time = duration * remaining_fraction
        end = projectile.position + projectile.velocity * remaining_time
        elevation_change = projectile.vertical_speed * remaining_time
        elevations = projectile.elevation, projectile.elevation + elevation_change
        ignored_instigator = projectile.instigator_serial, projectile.instigator_ignore_time > 0.0
        step_fraction = remaining_fraction * is_fixed_step
        shape, start, entry_distance, exit_distance = first_hit(
            world,
            query_filter,
            ignored_instigator,
            projectile.position,
            end,
            step_fraction,
            elevations,
        )
        unobstructed_fraction = entry_distance / length(end - start) if shape else 1.0

        # The ground of a top-down scene, if it comes before the shape.
        if projectile.elevation + elevation_change * unobstructed_fraction < 0.0:
            airborne_fraction = -projectile.elevation / elevation_change
            projectile.position += (end - projectile.position) * airborne_fraction
            projectile.elevation = 0.0
            remaining_fraction *= 1.0 - airborne_fraction
            if _try_ground_ricochet(projectile):
                continue
            _stop_on_horizontal_surface(projectile, _get_hit_record(hits, hit_count), 0, LANDED)
            return hit_count + int(projectile.transform != 0)  # only an arrow reports a landing
        projectile.elevation += elevation_change * unobstructed_fraction

        # Water or liquid before the shape, in one short segment for each iteration.
        if volume_count and math.isnan(projectile.elevation):
            elapsed_fraction, projectile.position, projectile.velocity = integrate_water_drag(
                volumes,
                projectile.position,
                projectile.velocity,
                row(AMMO, projectile.ammo_address, 0).drag,
                remaining_time,
                unobstructed_fraction,
            )
            if elapsed_fraction:
                remaining_fraction *= 1.0 - elapsed_fraction
                if remaining_fraction > 1e-12 and length(projectile.velocity) > 0.0:
                    continue
                break
        if not shape:
            projectile.position = end
            break

        # From here on, distances and speeds are relative to the shape.
        path_length = length(end - start)
        shape_velocity = (start - projectile.position) * (1.0 / remaining_time)
        ray = Ray(start + unit(end - start) * entry_distance, unit(end - start))
        interval_filter = query_filter
        if not math.isnan(projectile.elevation):
            if _enters_horizontal_surface(world, projectile, shape):
                projectile.position = ray.origin
                hit = _get_hit_record(hits, hit_count)
                _stop_on_horizontal_surface(projectile, hit, get_shape_index(world, shape), STOPPED)
                return hit_count + 1
            elevation = projectile.elevation
            interval_filter = layer_mask, includes_sensors, ignored_count, elevation, elevation

        # March through the solid. Repeat with a longer ray until that covers the whole march.
        remaining_distance = path_length - entry_distance
        max_entry_distance = max(
            min(exit_distance, path_length) - entry_distance, SURFACE_TOLERANCE
        )
        ray_length = max_entry_distance + 0.01
        first_hit_index = hit_count
        initial_damage_scale = projectile.damage_scale
        while True:
            if not is_fixed_step:
                ray_length = min(ray_length, remaining_distance)
            projectile.damage_scale = initial_damage_scale
            hit_count, marched_distance, speed, direction, outcome = _march_intervals(
                world,
                projectile,
                ray,
                find_solid_intervals(world, interval_filter, ignored_instigator, ray, ray_length),
                path_length / remaining_time,
                max_entry_distance,
                ray_length,
                hits,
                first_hit_index,
            )
            if outcome != UNFINISHED or (not is_fixed_step and ray_length >= remaining_distance):
                break
            ray_length *= 4.0

        projectile.vertical_speed *= speed * remaining_time / path_length
        remaining_fraction *= max(1.0 - (entry_distance + marched_distance) / path_length, 0.0)
        projectile.position = ray.origin + ray.direction * marched_distance
        projectile.velocity = shape_velocity + direction * speed
        for index in range(first_hit_index, hit_count):
            _get_hit_record(hits, index).velocity = projectile.velocity
        if outcome == RICOCHETED:
            surface_normal = _get_hit_record(hits, hit_count - 1).normal
            projectile.position += surface_normal * 10 * SURFACE_TOLERANCE
            projectile.instigator_ignore_time = 0.0
            ricochet_count += 1
        if outcome == STOPPED:
            projectile.time_to_live = 0.0
        if outcome == STOPPED or remaining_fraction < 1e-12 or ricochet_count == _MAX_RICOCHETS:
            break
        # The shape is at its final pose, so remove its displacement over the remaining time.
        projectile.position -= shape_velocity * (duration * remaining_fraction)
    return hit_count
