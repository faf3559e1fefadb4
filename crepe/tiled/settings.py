"""Interprets the custom properties that configure colliders, bodies and drawing order.

A value may be a string, which is the default type in Tiled. An empty one is unset.
"""

import dataclasses
import functools
from typing import NamedTuple

from crepe import check
from crepe.geometry.polygons import Geometry
from crepe.graphics.drawable_state import MAX_ORDER
from crepe.materials import DEFAULT, Material
from crepe.physics.body import BodyType
from crepe.physics.colliders import Collider
from crepe.tiled.fields import Node
from crepe.tiled.properties import Properties


def _find_setting(properties: Properties, name: str) -> Node | None:
    """Return a node whose one field is the property, located where it is declared."""
    if name not in properties or properties[name].value == "":
        return None
    value, location = properties[name]
    return Node({name: value}, location.append_element("properties"))


def get_flag(properties: Properties, name: str, default: bool = False) -> bool:
    node = _find_setting(properties, name)
    return node.get_boolean(name) if node else default


def get_order(properties: Properties, default: int) -> int:
    node = _find_setting(properties, "order")
    return node.get_integer("order", None, -MAX_ORDER, MAX_ORDER) if node else default


def _get_velocity_component(properties: Properties, name: str) -> float:
    node = _find_setting(properties, name)
    return node.get_number(name, None, -check.MAX_MAGNITUDE, check.MAX_MAGNITUDE) if node else 0.0


def get_body_type(properties: Properties) -> BodyType | None:
    if not (node := _find_setting(properties, "bodyType")):
        return None
    name = node.get_string("bodyType")
    if name.upper() not in BodyType.__members__:
        raise node.location.create_value_error(
            "bodyType", "'static', 'dynamic' or 'kinematic'", name
        )
    return BodyType[name.upper()]


class ColliderSettings(NamedTuple):
    """Shapes with equal settings share a collider."""

    material: Material
    sensor: bool
    one_way: bool
    layer: str
    surface_velocity: tuple[float, float]

    def create_collider(self, geometry: Geometry) -> Collider:
        return Collider(
            geometry,
            material=self.material,
            sensor=self.sensor,
            one_way=self.one_way,
            layer=self.layer,
            surface_velocity=self.surface_velocity,
        )


@functools.lru_cache(256)
def _replace_material_field(material: Material, name: str, value: float) -> Material:
    return dataclasses.replace(material, **{name: value})  # type: ignore[arg-type]


def get_collider_settings(
    inherited: Properties, declared: Properties, in_solid_layer: bool, has_body: bool = False
) -> ColliderSettings | None:
    """Return the settings of a shape's collider, or None if the shape does not collide.

    `inherited` comes from the layer and its groups, and `declared` overrides it.
    """
    properties = inherited | declared
    if not (properties or in_solid_layer or has_body):
        return None
    sensor = get_flag(properties, "sensor")
    if not (get_flag(declared, "solid", in_solid_layer) or sensor or has_body):
        return None
    material = DEFAULT
    for name in ("density", "friction", "bounce", "strength"):
        if node := _find_setting(properties, name):
            value = node.get_number(name, None, 0, check.MAX_MAGNITUDE)
            with node.location.annotate_errors():
                material = _replace_material_field(material, name, value)
    node = _find_setting(properties, "layer")
    layer = node.get_string("layer") if node else "default"
    surface_velocity = (
        _get_velocity_component(properties, "surface_velocity_x"),
        _get_velocity_component(properties, "surface_velocity_y"),
    )
    one_way = get_flag(properties, "one_way")
    return ColliderSettings(material, sensor, one_way, layer, surface_velocity)
