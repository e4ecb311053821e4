import pytest
from shapely import box

from crowdsim.study.advise.changes import AS_IT_IS
from crowdsim.study.advise.coarse import LOOSE, PACKED_SHARE, TWO_WAY
from crowdsim.study.advise.conditions import ORDINARY, each_exit_blocked, mishaps


def plan_of(model, words):
    plans = [plan for _, plan in model.changes.after(AS_IT_IS, model.changes.each)]
    return next(plan for plan in plans if words in model.changes.describe(plan)[0])


def drained(people, rate):
    """By hand: the person-minutes of a queue that shrinks at a steady rate."""
    return PACKED_SHARE * (people - LOOSE) ** 2 / (2 * rate) / 60


def test_a_door_drains_a_crowd_at_its_capacity(pen, model_of):
    model = model_of(pen.write(crowd=pen.crowd, duration="10min"))
    rate = TWO_WAY * model.scene.settings.population.exit_flow
    usual, wider = model.outlook(AS_IT_IS), model.outlook(plan_of(model, "door from 1.0 m to 2.0"))

    assert usual.crowding == pytest.approx(drained(300, rate), rel=0.1)
    assert wider.crowding == pytest.approx(drained(300, 2 * rate), rel=0.2)
    assert model.scene.features[usual.jam.link.place].name == "door"
    assert model.outlook(plan_of(model, "widen east")).crowding == pytest.approx(usual.crowding)


def test_an_opened_door_shares_the_crowd_and_a_barrier_undoes_that(pen, model_of):
    pen.add("door", (15, 17), "spare", width=1.0, open=False)
    pen.add("line", [(15, 14), (30, 14)], "wing").add("fence", [(29, 14), (29, 20)])
    model = model_of(pen.write(crowd=pen.crowd, duration="10min", advise={"barriers": "wing"}))
    opened, usual = plan_of(model, "open spare"), model.outlook(AS_IT_IS).crowding

    assert 0.25 * usual < model.outlook(opened).crowding < 0.6 * usual
    fenced = model.outlook(opened | plan_of(model, "barrier along wing"))
    assert fenced.crowding == pytest.approx(usual, rel=0.05)


def test_losing_the_wide_exit_is_worst(sketch, model_of):
    sketch.add("ground", box(0, 0, 30, 20)).add("zone", box(1, 1, 29, 19), "hall")
    sketch.add("exit", (0, 10), "wide", width=6).add("exit", (30, 10), "narrow", width=1)
    crowd = [{"count": 400, "start_in": "hall", "go_to": "stay"}]
    event = [{"at": "30s", "do": "evacuate", "delay": 1}]
    model = model_of(sketch.write(crowd=crowd, event=event, duration="10min"))
    wide, narrow = (model.outlook(AS_IT_IS, one).crowding for one in each_exit_blocked(model.scene))

    assert wide == pytest.approx(drained(400, model.scene.settings.population.exit_flow), rel=0.15)
    assert narrow < wide / 4


def test_the_planted_fault_is_found_at_the_bridge_after_the_sets(model_of):
    model = model_of("footbridge")
    usual = model.outlook(AS_IT_IS)
    cancelled = next(one for one in mishaps(model.scene) if "cancel" in one.name)

    assert (usual.jam.link.width, usual.jam.link.x) == pytest.approx((2, 35))
    assert 12 * 60 < usual.jam.time < 20 * 60
    assert model_of("causeway").outlook(AS_IT_IS).crowding < 0.01 * usual.crowding
    assert model.outlook(AS_IT_IS, cancelled).enjoyment < 0.8 * usual.enjoyment
    assert model.outlook(plan_of(model, "North Bar 16")).sales > usual.sales


def test_the_model_narrows_its_links_only_where_it_misses_crowding(pen, model_of):
    model = model_of(pen.write(crowd=pen.crowd, duration="20min"))
    usual = model.outlook(AS_IT_IS).crowding

    model.learn({ORDINARY: usual / 5})
    assert model.outlook(AS_IT_IS).crowding == usual
    model.learn({ORDINARY: 3 * usual})
    assert 1.5 * usual <= model.outlook(AS_IT_IS).crowding < 2.5 * usual


def test_a_site_with_no_link_at_all_has_no_crowding(model_of):
    assert model_of("plaza", visitors=200).outlook(AS_IT_IS).crowding == 0
