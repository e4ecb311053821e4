"""Answers about queues: at the gates, and for toilets, bars, food and water."""

from typing import Any

from crowdsim.analysis.queues import RUSH_S
from crowdsim.analysis.wording import duration, number, people
from crowdsim.view.report.answer import Answer, Evidence
from crowdsim.view.report.charts import time_chart

_UNITS = {"toilet": "Toilets and urinals", "bar": "Bar servers", "food": "Food stalls"}


def entry(run: Evidence) -> Answer:
    answer, recording = Answer("Nobody comes in by a gate in this run."), run.scan.recording
    gates, outside = (
        _slowest_first(run.summary["entry"]),
        recording.table("frames")["waiting_outside"],
    )
    if not gates and not outside.any():
        return answer
    verdict = f"At most {people(int(outside.max()))} wait outside."
    worst_s = gates[0]["p95_wait_s"] if gates else None
    if worst_s is not None:
        verdict += (
            f" At the slowest gate, {gates[0]['name']}, 95% are in within {duration(worst_s)}."
        )
    if outside[-1]:
        verdict += f" Still outside at the end: {outside[-1]:,}."
    answer.conclude(verdict, attention=(worst_s or 0) > run.scan.guidance.long_wait_s)
    answer.table(
        [
            "Gate",
            "Entered",
            "Mean wait",
            "95% within",
            "Longest queue",
            "Its m²",
            "Rush per min",
            "Lanes",
            "Needed by hand",
        ],
        [
            [
                gate["name"],
                number(gate["entered"]),
                *_wait_cells(gate, run),
                number(gate["rush_per_min"], 1),
                number(gate["lanes"]),
                number(gate["lanes_needed"]),
            ]
            for gate in gates
        ],
        note=f"The rush is the busiest {duration(RUSH_S)} of arrivals, and by hand a search lane "
        f"takes {run.scan.guidance.lane_flow:g} a minute. The queues stand outside the plan.",
    )
    if any(gate["lanes"] is None for gate in gates):
        answer.say(
            "A gate with no lanes lets people walk in unsearched, so its waits are too short if "
            "there will be a search. Give it servers in the plan."
        )
    if outside.max() > 1:
        chart = time_chart(
            {"Outside": (recording.times, outside)}, "people", recording.header.clock
        )
        answer.chart(chart, "People waiting outside all the gates.")
    return answer


def facilities(run: Evidence) -> Answer:
    answer, guidance = Answer("Nobody queues for one in this run."), run.scan.guidance
    queues, provision = _slowest_first(run.summary["queues"]), run.figures["provision"]
    if not queues and not any(row["provided"] != 0 for row in provision):
        answer.verdict = "The plan has none."
        return answer
    if queues:
        gone = sum(queue["gave_up"] + queue["balked"] for queue in queues)
        visits = gone + sum(queue["served"] for queue in queues)
        verdict = "Nobody has been served."
        if (worst_s := queues[0]["p95_wait_s"]) is not None:
            verdict = f"At the slowest, {queues[0]['name']}, 95% are served within "
            verdict += f"{duration(worst_s)}. {gone / visits:.0%} of all visits end unserved."
        names = {queue["name"] for queue in queues}
        found = [one for one in run.figures["findings"] if one["kind"] == "queue"]
        answer.conclude(verdict, attention=any(one["place"] in names for one in found))
    answer.table(
        [
            "Place",
            "Servers",
            "Served",
            "Gave up",
            "Did not join",
            "Mean wait",
            "95% within",
            "Longest queue",
            "Its m²",
        ],
        [
            [
                queue["name"],
                *(number(queue[key]) for key in ("servers", "served", "gave_up", "balked")),
                *_wait_cells(queue, run),
            ]
            for queue in queues
        ],
        note=f"Waits are of those served. A queue takes {guidance.queue_room_m2:g} m² a person; "
        "one that jams a route is among the findings.",
    )
    answer.table(
        ["Provision", "In the plan", "Needed by hand"],
        [[_UNITS[r["kind"]], number(r["provided"]), number(r["needed"])] for r in provision],
        note=f"For the peak of {people(run.summary['peak_on_site'])}, half of them women, by the "
        "ratios under Parameters.",
    )
    if mood := run.summary["mood"]:
        answer.say(
            f"Of the {people(mood['people'])} who left, {mood['happy_share']:.0%} were happy."
        )
    return answer


def _slowest_first(queues: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(queues, key=lambda q: 1 if q["p95_wait_s"] is None else -q["p95_wait_s"])


def _wait_cells(queue: dict[str, Any], run: Evidence) -> list[str]:
    longest = queue["longest_queue"]
    return [
        duration(queue["mean_wait_s"]),
        duration(queue["p95_wait_s"]),
        number(longest),
        number(longest and longest * run.scan.guidance.queue_room_m2),
    ]
