"""The playback window and its controls."""

import time
from typing import TYPE_CHECKING, Any

from crowdsim.recording import Recording
from crowdsim.view.colouring import COLOURINGS, colouring
from crowdsim.view.film import check_speed, shown_window
from crowdsim.view.graphics import require_display

if TYPE_CHECKING:
    from crowdsim.view.playback import Playback

SPEEDS = (0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800)
_TICK_MS = 25
_ZOOM = 1.25  # for each click of the wheel
_SKIP_S = 5.0  # of viewing, at the present speed
_HELP = (
    "Space pause   ↑ ↓ speed   ← → skip   C colours   R whole view   Q quit   "
    "drag turns, Shift-drag moves, wheel zooms"
)


def open_window(
    recording: Recording,
    *,
    start_s: float | None = None,
    end_s: float | None = None,
    at_s: float | None = None,
    speed: float | None = None,
    colour: str = "density",
    follow: int | None = None,
) -> None:
    """Play until the user closes the window. Given `at_s`, it opens paused there."""
    start_s, end_s = shown_window(recording, start_s, end_s, follow)
    if speed is None:  # through in five minutes or so; one person is followed at their own pace
        wanted = (end_s - start_s) / 300 if follow is None else 1
        speed = max((step for step in SPEEDS if 1 <= step <= wanted), default=1)
    transport = Transport(start_s, end_s, check_speed(speed))
    if at_s is not None:
        transport.go_to(at_s)
        transport.paused = True
    colours = colouring(recording, colour)
    require_display()
    from crowdsim.view.playback import Playback

    playback = Playback(recording, colours, follow, off_screen=False)
    _Controls(playback, recording, transport, colour).run()


class Transport:
    """Where the playback is, and how fast it goes."""

    def __init__(self, start_s: float, end_s: float, speed: float) -> None:
        self.start_s, self.end_s, self.speed = start_s, end_s, speed
        self.time, self.paused = start_s, False

    def advance(self, wall_s: float) -> None:
        """Let this much real time pass. It pauses at the end."""
        if not self.paused:
            self.go_to(self.time + wall_s * self.speed)
            self.paused = self.time == self.end_s

    def go_to(self, time: float) -> None:
        self.time = min(max(time, self.start_s), self.end_s)

    def skip(self, direction: int) -> None:
        self.go_to(self.time + direction * _SKIP_S * self.speed)

    def toggle(self) -> None:
        """Pause or play; from the end, play again."""
        if self.paused and self.time == self.end_s:
            self.time = self.start_s
        self.paused = not self.paused

    def faster(self) -> None:
        self.speed = min((step for step in SPEEDS if step > self.speed), default=self.speed)

    def slower(self) -> None:
        self.speed = max((step for step in SPEEDS if step < self.speed), default=self.speed)


class _Controls:
    """Wires keys, slider and timer to a transport."""

    def __init__(
        self, playback: "Playback", recording: Recording, transport: Transport, colour: str
    ) -> None:
        self._playback, self._recording, self._transport = playback, recording, transport
        self._colour = colour
        self._colourings = {colour: playback.colouring}
        self._dragging = False
        self._drawn: tuple[Any, ...] = ()
        self._ticked = time.monotonic()
        self._add_mouse()
        self._add_keys()
        self._slider = self._add_slider()

    def run(self) -> None:
        plotter: Any = self._playback.plotter
        # Turning, zooming and resizing draw without a tick, so every drawing composes first.
        plotter.render_window.AddObserver("StartEvent", lambda *_: self._playback.compose())
        self._playback.seek(self._transport.time)
        plotter.iren.initialize()
        plotter.iren.add_observer("TimerEvent", lambda *_: self._tick())
        plotter.iren.create_timer(_TICK_MS)
        plotter.show()

    def _add_mouse(self) -> None:
        plotter: Any = self._playback.plotter
        plotter.enable_terrain_style(mouse_wheel_zooms=False, shift_pans=True)

        def zoom(_: Any, event: str) -> None:
            factor = _ZOOM if event == "MouseWheelForwardEvent" else 1 / _ZOOM
            self._playback.zoom(factor, plotter.iren.get_event_position())
            self._drawn = ()

        for event in "MouseWheelForwardEvent", "MouseWheelBackwardEvent":
            plotter.iren.add_observer(event, zoom)

    def _add_keys(self) -> None:
        plotter: Any = self._playback.plotter
        transport = self._transport
        plotter.iren.clear_key_event_callbacks()
        plotter.iren.interactor.RemoveObservers("CharEvent")  # VTK's own: wireframe, stereo...
        for keys, action in {
            "space": transport.toggle,
            "Up plus equal": transport.faster,
            "Down minus": transport.slower,
            "Left": lambda: transport.skip(-1),
            "Right": lambda: transport.skip(1),
            "c C": self._next_colouring,
            "r R": self._whole_view,
            "q Q Escape": lambda: plotter.iren.terminate_app(),
        }.items():
            for key in keys.split():
                plotter.add_key_event(key, action)

    def _add_slider(self) -> Any:
        from crowdsim.view.captions import add_text

        plotter: Any = self._playback.plotter
        transport = self._transport
        hint = add_text(plotter.renderer, 12)
        hint.SetInput(_HELP)
        hint.SetPosition(70, 20)
        widget = plotter.add_slider_widget(
            None, (transport.start_s, max(transport.end_s, transport.start_s + 1e-3)),
            value=transport.time, pointa=(0.04, 0.045), pointb=(0.96, 0.045), color="#2d66b0",
            slider_width=0.022, tube_width=0.008,
        )  # fmt: skip
        slider = widget.GetRepresentation()
        slider.ShowSliderLabelOff()
        slider.GetTubeProperty().SetColor(0.55, 0.58, 0.62)

        def drag(_: Any, event: str) -> None:
            self._dragging = event != "EndInteractionEvent"
            transport.go_to(slider.GetValue())

        for event in "StartInteractionEvent", "InteractionEvent", "EndInteractionEvent":
            widget.AddObserver(event, drag)
        return slider

    def _next_colouring(self) -> None:
        names = list(COLOURINGS)
        self._colour = names[(names.index(self._colour) + 1) % len(names)]
        if self._colour not in self._colourings:
            self._colourings[self._colour] = colouring(self._recording, self._colour)
        self._playback.colouring = self._colourings[self._colour]

    def _whole_view(self) -> None:
        self._playback.reset_camera()
        self._drawn = ()

    def _tick(self) -> None:
        transport, now = self._transport, time.monotonic()
        if self._drawn and not self._dragging:
            transport.advance(now - self._ticked)
        self._ticked = now
        state = (transport.time, transport.speed, transport.paused, self._colour)
        if state == self._drawn:
            return
        self._drawn = state
        self._slider.SetValue(transport.time)
        self._playback.status = [f"{transport.speed:g}× speed" + ", paused" * transport.paused]
        self._playback.seek(transport.time)
        self._playback.plotter.render()
