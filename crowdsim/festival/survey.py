"""How a scene was understood, as data and in words."""

from collections import defaultdict
from typing import Any

from crowdsim.festival.enrolment import head_counts
from crowdsim.festival.gates import entry_rate
from crowdsim.festival.problems import Problem
from crowdsim.venue.venue import Venue

SCENERY = ("ground", "obstacle", "fence", "path")


def survey(venue: Venue, problems: list[Problem]) -> dict[str, Any]:
    """What `check --json` prints."""
    scene, clock = venue.scene, venue.scene.clock
    counts, visitors = head_counts(scene)

    def local(seconds: float) -> str | None:
        return None if clock.start is None else clock.at(seconds).replace(tzinfo=None).isoformat()

    places = [k for k, feature in enumerate(scene.features) if feature.kind not in SCENERY]
    return {
        "name": scene.name,
        "start": local(0),
        "end": local(clock.duration_s),
        "duration_s": clock.duration_s,
        "visitors": visitors,
        "placed": sum(counts),
        "walkable_m2": round(venue.ground.walkable.area, 1),
        "places": [_place(venue, place) for place in places],
        "sets": [
            {
                "stage": one.place or one.stage,
                "act": one.act,
                "start": local(one.start_s),
                "end": local(one.end_s),
                "genre": one.genre,
                "popularity": one.popularity,
            }
            for one in scene.sets
        ],
        "notes": [*scene.notes, *_assumptions(venue)],
        "problems": [str(problem) for problem in problems],
        "runnable": not any(problem.fatal for problem in problems),
    }


def describe_survey(found: dict[str, Any]) -> str:
    hours = (
        f"{found['start']} to {found['end']}" if found["start"] else f"{found['duration_s']:g} s"
    )
    lines = [
        f"{found['name']}: {hours}",
        f"{found['visitors']:,} visitors through the gates, {found['placed']:,} people placed, "
        f"{found['walkable_m2']:,.0f} m² of walkable ground",
    ]
    names, acts = defaultdict(list), defaultdict(list)
    for place in found["places"]:
        names[place["kind"]].append(place["name"])
    for one in found["sets"]:
        acts[one["stage"]].append(one)
    sections = {
        "Places": [f"{kind} ({len(own)}): {_some(own)}" for kind, own in names.items()],
        "Sets": [
            f"{stage} ({len(own)}): {own[0]['start']} to {own[-1]['end']}"
            for stage, own in acts.items()
        ],
        "Understood": found["notes"],
        "Problems": [f"{k}. {text}" for k, text in enumerate(found["problems"], 1)] or ["none"],
    }
    for title, rows in sections.items():
        if rows:
            lines += ["", title, *(f"  {row}" for row in rows)]
    return "\n".join(lines)


def _some(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _place(venue: Venue, place: int) -> dict[str, Any]:
    feature = venue.scene.features[place]
    centre = feature.geometry.centroid
    row: dict[str, Any] = {"name": feature.name, "kind": feature.kind}
    row |= {"x": round(centre.x, 2), "y": round(centre.y, 2)}
    row |= feature.properties.model_dump(exclude_defaults=True)
    if place in venue.opening_of and (width := venue.openings[venue.opening_of[place]].width):
        row["width"] = round(width, 2)
    if feature.kind == "gate":
        row["admits_per_hour"] = round(3600 * entry_rate(venue, place))
    if feature.kind == "stage":
        row["facing"] = venue.place(place).facing
    return row


def _assumptions(venue: Venue) -> list[str]:
    notes = []
    if tents := venue.ground.open_tents:
        notes.append(f"tents with no door marked, so their sides are open: {_some(list(tents))}")
    for place in venue.of_kind("stage"):
        feature, facing = venue.scene.features[place], venue.place(place).facing
        if feature.properties.facing is None:
            guess = "all round" if facing is None else f"toward {facing:.0f}°"
            notes.append(f'the stage "{feature.name}" has no `facing`: its audience stands {guess}')
    for opening in venue.openings:
        feature = venue.scene.features[opening.place]
        if feature.geometry.length == 0 and feature.properties.width is None:
            width = f"{opening.width:.1f} m"
            notes.append(f'the {feature.kind} "{feature.name}" has no `width`: {width} is assumed')
    return notes
