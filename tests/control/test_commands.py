"""Commands as they are typed, and as methods."""

import threading

import numpy as np
import pytest
from festival_day import busy_day
from sketch import Sketch

from crowdsim import InputError, Recording, Simulation, load_scene
from crowdsim.control import pace
from crowdsim.control.grammar import USAGE
from crowdsim.recording import command_log

MISTAKES = {
    "clsoe Bar": "did you mean 'close'",
    "close shortcat": "did you mean 'shortcut'",
    'close "west gate': "not closed",
    "close Main": "of kind stage",
    "close Bar by=5min": "has no meaning",
    "evacuate delay=soon": "not a duration",
    "cancel Nobody": "no act has that name",
    "cancel 3": "no orders",
    "speed 0": "from 0.01 up",
    "speed": "write speed",
    "pause now": "write pause",
    "jump 19:00": "the scene lasts from",
    "add -3": "write add",
    "add 9000 at lawn": "do not fit",
    "add 3 at 500,2": "not on walkable ground",
    "remove 3,999": "nobody with id 999",
    "remove 259": "not on site",
    "remove 900 visitors": "visitors on site",
    "set alignment=0.5 cohesion=-1": "cohesion",
    "set movement.step=0.05": "cannot change",
    "set alinement=1": "did you mean",
    "go 3 to the moon": "nothing called",
    "go to Bar": "write go",
    "visit 3 kind=loo": "kind cannot be",
    "visit 3 servers>99": "no place has",
    "follow 3 3": "themselves",
    "responder from Bar to Nowhere": "nothing called",
    "status 1-5": "write status",
}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return load_scene(busy_day(Sketch(tmp_path_factory.mktemp("day")), event=[]))


def state(simulation, but="commands/"):
    return {k: v.tobytes() for k, v in simulation.snapshot().items() if not k.startswith(but)}


def test_a_mistyped_command_changes_nothing_and_neither_does_asking(scene):
    simulation = Simulation(scene)
    simulation.advance(5.5)
    before = state(simulation, but=())
    for text, cause in MISTAKES.items():
        with pytest.raises(InputError, match=cause):
            simulation.command(text)
    assert state(simulation, but=()) == before

    before = state(simulation)
    for text in ("help", "status", *(f"status {person}" for person in range(0, 260, 7))):
        assert simulation.command(text)
    assert state(simulation) == before


def test_every_verb_is_a_method():
    assert all(callable(getattr(Simulation, verb)) for verb in USAGE.keys() - {"help"})


def test_an_event_typed_does_what_it_does_in_a_scene(sketch):
    events = {
        "CLOSE  “West Gate”": {"do": "close", "target": "west gate"},
        "close far loos": {"do": "close", "target": "Far loos"},
        "delay closers by 1min": {"do": "delay", "target": "Closers", "by": 60},
        "cancel Side": {"do": "cancel", "target": "Side"},
        "rain for = 20s": {"do": "rain", "for": 20},
        "vehicle 'lane' speed=3": {"do": "vehicle", "target": "lane", "speed": 3},
        "evacuate lawn delay.median=2s": {
            "do": "evacuate",
            "target": "lawn",
            "delay": {"median": 2},
        },
    }
    planned = [event | {"at": f"{k + 1}s"} for k, event in enumerate(events.values())]
    written = Simulation(load_scene(busy_day(sketch, event=planned)))
    typed = Simulation(load_scene(busy_day(sketch, event=[])))
    for text in events:
        typed.advance(1)
        typed.command(text)
    typed.advance(8)
    written.advance(15)
    assert state(typed) == state(written)


def test_a_weight_set_at_the_start_is_as_if_the_scene_had_it(sketch, scene):
    written = Simulation(load_scene(busy_day(sketch, event=[], movement={"separation": 3})))
    typed, usual = Simulation(scene), Simulation(scene)
    typed.set("separation", 3)
    for simulation in (written, typed, usual):
        simulation.advance(8)
    assert state(typed) == state(written) != state(usual)


def test_a_jump_back_forgets_what_came_after(scene):
    straight, wavering = Simulation(scene), Simulation(scene)
    for simulation in (straight, wavering):
        simulation.jump("2.5s")
        simulation.add(3, "Bar")
        simulation.jump("+5s")
    wavering.advance(1)
    wavering.set("movement.target", 5)
    wavering.remove(range(50))
    wavering.jump(7.5)
    for simulation in (straight, wavering):
        simulation.advance(3)
    assert state(wavering) == state(straight)


def test_another_thread_steers_a_run_and_a_long_command_is_recorded_whole(scene, tmp_path):
    simulation, begun = Simulation(scene), threading.Event()
    simulation.pause()

    def steer():
        begun.wait()
        simulation.jump("6s")
        simulation.jump("3.2s")
        simulation.remove(np.arange(0, 110, 2))
        simulation.go(np.arange(1, 260, 2), "Bar")
        simulation.quit()

    helm = threading.Thread(target=steer)
    helm.start()
    assert not simulation.run(tmp_path / "run.h5", progress=lambda _: begun.set())
    helm.join()
    with Recording(tmp_path / "run.h5") as run:
        times, texts = zip(*command_log.read(run), strict=True)
        assert (run.times[-1], run.totals.left) == (4, 55)
    assert times == (0, 0, 3.2, 3.2, 3.2, 3.2)
    assert texts[4] == f'go visitor {",".join(map(str, range(1, 260, 2)))} to "Bar"'


def test_the_pace_keeps_to_the_clock_and_makes_up_for_a_hitch_only(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(pace.time, "monotonic", lambda: now[0])
    keeper = pace.Pace(speed=10)
    assert [keeper.wait(50), keeper.wait(55)] == [0, 0.5]
    now[0] += 60
    assert keeper.wait(56) == 0
    assert keeper.wait(56 + 10 * pace.MOST_BEHIND + 5) == pytest.approx(0.5)
