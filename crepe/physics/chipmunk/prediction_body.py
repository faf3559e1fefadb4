"""The proxy with which trajectories are predicted: a body and a circle that are in no space."""

import numpy as np

from crepe.physics.kernels.chipmunk_layout import CP_BODY, CP_CIRCLE, CP_SHAPE_CLASS
from crepe.physics.kernels.layout import (
    CONTACT_CONSTRAINT,
    MAX_CONTACT_CONSTRAINTS,
)
from crepe.physics.layers import ALL_LAYERS
from crepe.table import Table


class PredictionBody:
    shallow_attributes = ("_contact_constraints",)

    def __init__(self, world_record: np.void, shapes: Table, bodies: Table) -> None:
        self.shape_row = shapes.allocate_row()
        self.body_row = bodies.allocate_row()
        self._shape_class = np.zeros(1, CP_SHAPE_CLASS)
        self._body = body = np.zeros(1, CP_BODY)
        self._shape = shape = np.zeros(1, CP_CIRCLE)
        self._contact_constraints = np.zeros(MAX_CONTACT_CONSTRAINTS, CONTACT_CONSTRAINT)
        world_record["prediction_shape"] = shape.ctypes.data
        world_record["contact_constraints"] = self._contact_constraints.ctypes.data
        body["mass"] = body["inverse_mass"] = body["rotation"] = 1
        body["first_shape"] = shape.ctypes.data
        shape["shape_class"] = self._shape_class.ctypes.data
        shape["body"] = body.ctypes.data
        shape["shape_index"] = self.shape_row
        shape["categories"] = ALL_LAYERS
        shapes.rows["shape"][self.shape_row] = shape.ctypes.data
        shapes.rows["body"][self.shape_row] = self.body_row
        bodies.rows["is_bullet"][self.body_row] = True
