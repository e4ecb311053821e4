"""The crowd in the 3D view: dots from afar, and life-size figures up close."""

import numpy as np
import pyvista as pv
from vtkmodules.vtkRenderingCore import vtkActor, vtkGlyph3DMapper, vtkPolyDataMapper, vtkRenderer

_SHOULDERS = 0.38  # [m]
_DOT_HEIGHT = 1.7  # above every block of the scenery [m]
_LEAST_DOT = 3.0  # [px]
_FIGURES_FROM = 14.0  # [px/m]


class People:
    """Draws one person per position."""

    def __init__(self, renderer: vtkRenderer) -> None:
        body = pv.Cylinder(
            center=(0, 0, 0.7), direction=(0, 0, 1), radius=_SHOULDERS / 2, height=1.4, resolution=8
        )
        head = pv.Sphere(radius=0.14, center=(0, 0, 1.56), theta_resolution=7, phi_resolution=5)
        self._dots, self._figures = vtkPolyDataMapper(), vtkGlyph3DMapper()
        self._figures.SetSourceData(body.append_polydata(head))
        self._figures.ScalingOff()
        self._figures.OrientOff()
        self._actors = []
        for mapper in self._dots, self._figures:
            mapper.SetColorModeToDirectScalars()
            mapper.SetInputDataObject(pv.PolyData())
            actor = vtkActor()
            actor.SetMapper(mapper)
            renderer.AddActor(actor)
            self._actors.append(actor)
        self._actors[0].GetProperty().LightingOff()
        self._actors[1].GetProperty().SetAmbient(0.7)  # shading must not pass for another band
        self._actors[1].GetProperty().SetDiffuse(0.35)

    def draw(self, xy: np.ndarray, rgb: np.ndarray, pixels_per_metre: float, small: bool) -> None:
        """Show these people, in the form that suits the scale. `small` dots hide less ground."""
        close = pixels_per_metre >= _FIGURES_FROM
        dots, figures = self._actors
        dots.SetVisibility(len(xy) > 0 and not close)
        figures.SetVisibility(len(xy) > 0 and close)
        if not len(xy):
            return
        points = np.empty((len(xy), 3), np.float32)
        points[:, :2], points[:, 2] = xy, 0 if close else _DOT_HEIGHT
        cloud = pv.PolyData(points)
        cloud.point_data.set_scalars(rgb, "rgb")
        (self._figures if close else self._dots).SetInputDataObject(cloud)
        size = _SHOULDERS * pixels_per_metre
        dots.GetProperty().SetPointSize(max(1, size) if small else max(_LEAST_DOT, 2 + size))
