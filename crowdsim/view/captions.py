"""The words on a playback: a side panel with clock, programme and key, and the places' names."""

import textwrap
from pathlib import Path

import matplotlib
import numpy as np
import pyvista as pv
from vtkmodules.vtkRenderingCore import vtkRenderer, vtkTextActor, vtkTextRenderer

from crowdsim.recording import Header, SiteMap
from crowdsim.view import legend
from crowdsim.view.colouring import Colouring

PANEL_SHARE = 0.21  # of the picture's width
_MARGIN = 14  # [px]
_MOST_NAMES, _MOST_CANDIDATES = 36, 500
_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")  # far more alphabets than VTK's own


def add_text(
    renderer: vtkRenderer, size: int, colour: str = legend.INK, *, bold: bool = False
) -> vtkTextActor:
    """An empty piece of text, placed by its top left corner in pixels."""
    # Left to itself, VTK reads `$` and `|` in an act's name as markup.
    vtkTextRenderer.GetInstance().SetDefaultBackend(vtkTextRenderer.FreeType)
    actor = vtkTextActor()
    style = actor.GetTextProperty()
    style.SetFontFamilyAsString("File")
    style.SetFontFile(str(_FONTS / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")))
    style.SetFontSize(size)
    style.SetColor(pv.Color(colour).float_rgb)
    style.SetVerticalJustificationToTop()
    renderer.AddViewProp(actor)
    return actor


def now_playing(header: Header, time: float) -> list[tuple[str, str]]:
    """Place and act for each set under way, stages first. Then what idle stages have next."""
    stages = {shape.name for shape in header.site.shapes if shape.kind == "stage"}
    playing = {(s.stage, s.act) for s in header.sets if s.start_s <= time < s.end_s}
    lines = sorted(playing, key=lambda line: (line[0] not in stages, line))
    idle = stages - {stage for stage, _ in lines}
    for coming in sorted((s for s in header.sets if s.start_s > time), key=lambda s: s.start_s):
        if coming.stage in idle:
            idle.remove(coming.stage)
            start = header.clock.label(coming.start_s)
            start = start if header.clock.start is None else start.removesuffix(":00")
            lines.append((coming.stage, f"next, at {start}: {coming.act}"))
    return lines


class Panel:
    """A column of text beside the view. Its lines are reused from frame to frame."""

    def __init__(self, window: pv.Plotter) -> None:
        self._renderer = vtkRenderer()
        self._renderer.SetViewport(0, 0, PANEL_SHARE, 1)
        self._renderer.SetBackground(1, 1, 1)
        self._renderer.InteractiveOff()
        assert window.render_window is not None
        window.render_window.AddRenderer(self._renderer)
        self._actors: dict[tuple[int, str, bool], list[vtkTextActor]] = {}
        self._used: list[vtkTextActor] = []

    def write(
        self,
        header: Header,
        time: float,
        status: list[str],
        warnings: list[str],
        colouring: Colouring,
    ) -> None:
        """Fill the panel. The programme gets whatever room the rest leaves."""
        for actor in self._used:
            actor.VisibilityOff()
        self._used = []
        width, height = self._renderer.GetSize()
        letters = max(8, int((width - 2 * _MARGIN) / 7.3))

        y = self._line(height - _MARGIN, legend.shorten(header.name, letters), 13)
        y = self._line(y, header.clock.label(time), 34, bold=True)
        if header.clock.start is not None:
            status = [f"{header.clock.at(round(time)):%A %d %B}", *status]
        for text in status:
            y = self._line(y, text, 13)
        for warning in warnings:
            for text in textwrap.wrap(warning, letters):
                y = self._line(y, text, 13, legend.WARNING)

        key_top = _MARGIN + 19 * (len(colouring.key) + 1)
        playing = now_playing(header, time)
        room = int(y - key_top - 40) // 40
        y -= 12
        for stage, act in playing[: max(room, 0)]:
            y = self._line(y, legend.shorten(stage, int(letters * 0.88)), 13, bold=True)
            y = self._line(y, legend.shorten(act, letters), 13) - 2
        if len(playing) > room > 0:
            self._line(y, f"and {len(playing) - room} more", 13)

        y = self._line(key_top, colouring.title, 13, bold=True)
        for words, colour in colouring.key:
            self._line(y + 3, "■", 17, colour)
            y = self._line(y, words, 13, indent=24)

    def _line(
        self,
        top: float,
        text: str,
        size: int,
        colour: str = legend.INK,
        *,
        bold: bool = False,
        indent: int = 0,
    ) -> float:
        """Write a line, and return the top of the next."""
        pool = self._actors.setdefault((size, colour, bold), [])
        actor = next((actor for actor in pool if not actor.GetVisibility()), None)
        if actor is None:
            pool.append(actor := add_text(self._renderer, size, colour, bold=bold))
        actor.SetInput(text)
        actor.SetPosition(_MARGIN + indent, round(top))
        actor.VisibilityOn()
        self._used.append(actor)
        return top - size - 6


class Names:
    """The names of places: as many as fit without touching, the most important first."""

    def __init__(self, renderer: vtkRenderer, site: SiteMap, origin: np.ndarray) -> None:
        self._renderer = renderer
        self._shapes = legend.named_shapes(site)[:_MOST_CANDIDATES]
        self.spots = np.reshape([legend.anchor(shape) for shape in self._shapes], (-1, 2)) - origin
        self._actors: dict[int, tuple[vtkTextActor, np.ndarray]] = {}

    def arrange(self, pixels: np.ndarray, people: np.ndarray) -> None:
        """Put the names beside `pixels`, where `spots` now are, and off people if they can be."""
        for actor, _ in self._actors.values():
            actor.VisibilityOff()
        size = self._renderer.GetSize()
        space = legend.LabelSpace(0, 0, *size)
        space.shunned = people
        shown = 0
        for index in np.flatnonzero(((pixels > 0) & (pixels < size)).all(axis=1)).tolist():
            if shown == _MOST_NAMES:
                break
            actor, extent = self._actor(index)
            centre = space.claim(pixels[index], extent + 8, gap=4)
            if centre is not None:
                actor.SetPosition(*(centre + extent * (-0.5, 0.5)).round())
                actor.VisibilityOn()
                shown += 1

    def _actor(self, index: int) -> tuple[vtkTextActor, np.ndarray]:
        if index not in self._actors:
            shape = self._shapes[index]
            landmark = shape.kind in legend.LANDMARKS
            colour = legend.INK if landmark else "#4a5158"
            actor = add_text(self._renderer, 13 if landmark else 10, colour, bold=landmark)
            actor.SetInput(legend.shorten(shape.name, 26))
            actor.GetTextProperty().SetBackgroundColor(1, 1, 1)
            actor.GetTextProperty().SetBackgroundOpacity(0.6 if landmark else 0.35)
            extent = [0.0, 0.0]
            actor.GetSize(self._renderer, extent)
            actor.VisibilityOff()
            self._actors[index] = actor, np.array(extent)
        return self._actors[index]
