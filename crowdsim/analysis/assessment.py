"""Every figure of a report, as JSON data. `docs/report.md` explains the keys."""

from typing import Any

import numpy as np
import shapely

from crowdsim.analysis.density import PRESSURE_INTERVAL_S, density_map
from crowdsim.analysis.findings.causes import Causes
from crowdsim.analysis.findings.cautions import cautions
from crowdsim.analysis.findings.days import judged_days
from crowdsim.analysis.findings.evacuations import STRAGGLERS, judge_evacuation
from crowdsim.analysis.findings.ranking import rank_findings
from crowdsim.analysis.findings.recommendations import recommendations
from crowdsim.analysis.findings.whereabouts import whereabouts
from crowdsim.analysis.findings.wording import duration, people
from crowdsim.analysis.measures import hand_calculation as hand
from crowdsim.analysis.measures.barriers import barrier_loads
from crowdsim.analysis.measures.controls import controls_of
from crowdsim.analysis.measures.evacuation import WAYS_OUT, find_evacuations, is_in_tent
from crowdsim.analysis.measures.flow import busiest
from crowdsim.analysis.measures.lines import describe_line
from crowdsim.analysis.measures.stepped_routes import limited_by_stairs
from crowdsim.analysis.measures.watch import before
from crowdsim.analysis.scan import Scan
from crowdsim.analysis.summary import summarise
from crowdsim.recording import Shape

DEPARTURE_SPAN_S = 300.0
AFTERMATH_S = 900.0  # of an incident
INCIDENTS = (
    *("rain", "alarm", "cancelled", "delayed", "closed", "vehicle", "evacuate", "surge"),
    *("stopped", "announced"),
)
PRESSURE_SETS = 3  # the densest, for which crowd pressure is measured
PRESSURE_SPAN_S = 60.0
PRESSURE_REACH = 40.0  # from the stage [m]
_MOST_CHANGEOVERS = 50


def assess(scan: Scan) -> dict[str, Any]:
    recording, guidance = scan.recording, scan.guidance
    site, summary = recording.header.site, summarise(recording, guidance)
    evacuations, causes = find_evacuations(recording), Causes(recording)
    exits = hand.site_exits(site, hand.available_at(recording, summary["peak_on_site_s"]))
    exits = _over_stairs(scan, exits, summary["peak_on_site_s"])
    for gate in summary["entry"]:
        gate["lanes_needed"] = hand.lanes_needed(gate["rush_per_min"], guidance)
    for rows, one in zip(evacuations, summary["evacuations"], strict=True):
        one["targets"] = judge_evacuation(recording, guidance, causes, rows, one)
        open_ways = hand.site_exits(site, hand.open_at(recording, one["at_s"]))
        open_ways = _over_stairs(scan, open_ways, one["at_s"])
        one["by_hand"] = hand.clearing(one["people"], open_ways, guidance)
    capacity = hand.capacity(hand.public_area(site, scan.peak), exits, guidance)
    if exits is None:  # unlike a zone, a site cannot be left by its open sides
        capacity |= {"capacity": None, "limited_by": None}
    capacity["contradicted"] = _contradiction(summary, None, capacity["capacity"])
    zones = [_zone(scan, summary, place) for place in scan.zones.places]
    barriers = barrier_loads(recording, guidance)
    ways = [way | {"crowd": scan.watch.crowd(before(way["place"]))} for way in summary["ways"]]
    findings, rules = rank_findings(scan, causes, summary, evacuations, zones, barriers, ways)
    by_hand = {None: capacity} | {zone["name"]: zone["by_hand"] for zone in zones}
    for one in findings:
        belied = one["kind"] == "evacuation" and by_hand.get(one["place"], {}).get("contradicted")
        one["text"] += f" {belied}" if belied else ""
    departures = _departures(scan)
    density = _density(scan)
    figures = {
        "name": summary["name"],
        "findings": findings,
        "cautions": cautions(scan, summary, density["peak"]),
        "density": density,
        "force": summary["force"],
        "barriers": barriers,
        "capacity": capacity,
        "clearing_by_hand": hand.clearing(summary["peak_on_site"], exits, guidance),
        "zones": zones,
        "lines": [describe_line(site, place, rows) for place, rows in scan.crossings.items()],
        "stages": _stages(scan, summary),
        "changeovers": scan.audiences.changeovers()[:_MOST_CHANGEOVERS],
        "provision": hand.provision(site, summary["peak_on_site"], guidance),
        "departures": departures,
        "exits": _exit_schedule(scan, departures, summary["peak_on_site_s"]),
        "ways": ways,
        "transport": summary["transport"],
        "rules": rules,
        "days": judged_days(scan, summary["days"], findings),
        "timeline": causes.timeline(),
        "incidents": _incidents(scan),
        "summary": summary,
        "guidance": guidance.listed(),
        "settings": recording.header.settings,
    }
    return figures | {"recommendations": recommendations(figures, site, guidance)}


def _contradiction(summary: dict[str, Any], name: str | None, capacity: int | None) -> str | None:
    """How the run belies the hand calculation for a zone, or for the site if it has no name."""
    for evacuation in summary["evacuations"]:
        for area in evacuation["targets"]:
            with_the_site = name is not None and not evacuation["zone"]
            late = area["stayed"] > STRAGGLERS * area["people"] * with_the_site
            if area["name"] == name and late and capacity and area["people"] <= capacity:
                taken = "needed more than" if area["empty_s"] is None else "took"
                return (
                    f"The run contradicts the capacity of {capacity:,} by hand: "
                    f"{people(area['people'])} {taken} {duration(area['least_s'])}, against a "
                    f"target of {duration(area['target_s'])}."
                )
    return None


def _density(scan: Scan) -> dict[str, Any]:
    peak, x, y, time = scan.peak.highest()
    return {
        "peak": round(peak, 2),
        "peak_s": time,
        "x": x,
        "y": y,
        "where": whereabouts(scan.recording.header.site, x, y),
        "threshold": scan.guidance.dense,
        "person_minutes": scan.person_minutes,
        "most_people": int(scan.people_dense.max()),
        "longest_s": round(float(scan.exposure.values.max()), 1),
        "area_m2": round(float(scan.peak.area[scan.exposure.values > 0].sum())),
        "cell_m": scan.peak.grid.cell,
        "square_m": scan.peak.square,
        "spell_s": scan.peak.spell_s,
    }


def _zone(scan: Scan, summary: dict[str, Any], place: int) -> dict[str, Any]:
    site, zone = scan.recording.header.site, scan.zones.describe(place)
    shape = site.shapes[place]
    exits = hand.zone_exits(site, shape.geometry, hand.available_at(scan.recording, zone["peak_s"]))
    exits = _over_stairs(scan, exits, zone["peak_s"], shape)
    guidance = scan.guidance.in_tent() if is_in_tent(site, place) else scan.guidance
    by_hand = hand.capacity(zone["walkable_m2"], exits, guidance)
    by_hand["contradicted"] = _contradiction(summary, zone["name"], by_hand["capacity"])
    return zone | {"stated_capacity": shape.capacity, "by_hand": by_hand}


def _stages(scan: Scan, summary: dict[str, Any]) -> list[dict[str, Any]]:
    """The densest few and the headliner have the crowd pressure of the minute of their peak."""
    recording, sets = scan.recording, scan.audiences.describe()
    headliner = max(summary["sets"], key=lambda one: one["peak_audience"] or 0, default=None)
    for rank, one in enumerate(sets):
        one["pressure"] = None
        wanted = rank < PRESSURE_SETS or (headliner and headliner["act"] == one["act"])
        if wanted and len(recording) > 1 and scan.interval_s <= PRESSURE_INTERVAL_S:
            reach = max(PRESSURE_SPAN_S / 2, scan.interval_s)
            start_s, end_s = one["peak_s"] - reach, one["peak_s"] + reach
            stage = recording.header.site.shapes[one["place"]].geometry
            found = density_map(
                recording,
                "pressure",
                start_s=start_s,
                end_s=end_s,
                local_density=scan.local_density,
                near=stage.buffer(PRESSURE_REACH),
            )
            row, column = np.nonzero(found.values > 0)
            spots = shapely.points(found.grid.x[column], found.grid.y[row])
            near = shapely.dwithin(stage, spots, PRESSURE_REACH)
            one["pressure"] = round(float(found.values[row, column][near].max(initial=0)), 4)
    return sets


def _departures(scan: Scan) -> list[dict[str, Any]]:
    """Each way out, and then all of them together."""
    site, left = scan.recording.header.site, scan.recording.table("events", kind="left")
    groups = [
        (name, left["time"][left["place"] == place])
        for place, name in enumerate(site.place_names())
        if site.shapes[place].kind in WAYS_OUT
    ]
    rows = []
    for name, times in [*groups, (None, left["time"])]:
        peak, peak_s = busiest(times, DEPARTURE_SPAN_S)
        rows.append({"name": name, "left": len(times), "peak_per_5_min": peak, "peak_s": peak_s})
    return rows


def _over_stairs(
    scan: Scan, ways: list[Shape] | None, time: float, zone: Shape | None = None
) -> list[Shape] | None:
    """For the crowd as it stands at a time, on the site or in a zone."""
    site = scan.recording.header.site
    if not ways or not any(shape.kind == "stairs" for shape in site.shapes):
        return ways
    xy = scan.recording.frame_at(time).xy
    xy = xy[shapely.intersects_xy(zone.geometry, *xy.T)] if zone else xy
    return limited_by_stairs(site, ways, xy, scan.guidance)


def _exit_schedule(
    scan: Scan, departures: list[dict[str, Any]], peak_s: float
) -> list[dict[str, Any]]:
    """Each gate and exit: what the plan gives it, and what that passes by hand."""
    site, guidance = scan.recording.header.site, scan.guidance
    shapes = [shape for shape in site.shapes if shape.kind in WAYS_OUT]
    limited, rows = _over_stairs(scan, shapes, peak_s) or [], []
    available = hand.available_at(scan.recording, 0)
    opens = [bool(available[k]) for k, shape in enumerate(site.shapes) if shape.kind in WAYS_OUT]
    for shape, way, used, ever_open in zip(shapes, limited, departures, opens, strict=False):
        flow = round(hand.counted_width(way, guidance) * guidance.exit_flow)
        rows.append(
            {
                **used,
                "kind": shape.kind,
                "width_m": shape.width and round(shape.width, 2),
                "open": shape.open,
                "ever_open": shape.open or ever_open,
                "controls": [*controls_of(shape), *["by stairs"] * (way != shape)],
                "per_min_by_hand": flow if shape.width else None,
            }
        )
    return rows


def _incidents(scan: Scan) -> list[dict[str, Any]]:
    """What was made to happen, and the worst of the quarter of an hour that followed."""
    header = scan.recording.header
    names, rows = (
        header.site.place_names(),
        scan.recording.table("events", kind=list(INCIDENTS), by_hours=0),
    )
    tents = [k for k, p in enumerate(scan.zones.places) if header.site.shapes[p].kind == "tent"]
    sheltered = np.array([counts[tents].sum() for counts in scan.zones.counts], int)
    incidents = []
    for time, kind, place, index in rows[["time", "kind", "place", "set"]].tolist():
        after, counted = (
            slice(*np.searchsorted(times, [time, time + AFTERMATH_S]))
            for times in (scan.times, scan.zones.times)
        )
        target = header.sets[index].act if index >= 0 else names[place] if place >= 0 else None
        incidents.append(
            {
                "time_s": time,
                "kind": kind,
                "target": target,
                "most_people_dense": int(scan.people_dense[after].max(initial=0)),
                "most_in_tents": int(sheltered[counted].max(initial=0)) if tents else None,
            }
        )
    return incidents
