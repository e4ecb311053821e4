"""How long people wait: at stalls and toilets, and outside the gates."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from crowdsim.analysis.flow import busiest
from crowdsim.recording import Recording

STALLS = ("toilet", "water", "bar", "food")
RUSH_S = 900.0  # over which a gate's busiest arrivals are taken


def describe_queues(recording: Recording) -> list[dict[str, Any]]:
    """Each place that anybody queued at. Waits are of those who were served."""
    site = recording.header.site
    waits: dict[int, list[np.ndarray]] = defaultdict(list)
    outcomes: dict[int, Counter[str]] = defaultdict(Counter)
    for rows in recording.rows("queues"):
        rows = rows[np.argsort(rows["place"])]
        places, starts = np.unique(rows["place"], return_index=True)
        for place, own in zip(places.tolist(), np.split(rows, starts[1:]), strict=True):
            served = own[own["outcome"] == "served"]
            waits[place].append((served["until"] - served["joined"]).astype(np.float32))
            outcomes[place].update(own["outcome"].tolist())

    longest, when = np.zeros(len(site.shapes), int), np.zeros(len(site.shapes))
    for rows in recording.rows("queue_lengths"):
        rows = rows[np.lexsort((rows["time"], -rows["count"]))]
        rows = rows[np.unique(rows["place"], return_index=True)[1]]
        rows = rows[rows["count"] > longest[rows["place"]]]
        longest[rows["place"]], when[rows["place"]] = rows["count"], rows["time"]

    return [
        {
            "name": name,
            "kind": shape.kind,
            "place": place,
            "servers": shape.servers,
            "service_s": shape.service_s,
            "served": outcomes[place]["served"],
            "gave_up": outcomes[place]["gave up"],
            "balked": outcomes[place]["balked"],
            **_waits(np.concatenate([np.empty(0), *waits[place]])),
            "longest_queue": int(longest[place]),
            "longest_queue_s": float(when[place]) if longest[place] else None,
        }
        for place, (shape, name) in enumerate(zip(site.shapes, site.place_names(), strict=True))
        if shape.kind != "gate" and (place in outcomes or longest[place])
    ]


def describe_entry(recording: Recording) -> list[dict[str, Any]]:
    """Each gate that anybody came in by. Those still outside at the end are in no figure."""
    site, entered = recording.header.site, recording.table("events", kind="entered")
    names, gates = site.place_names(), []
    for place in np.unique(entered["place"][entered["place"] >= 0]).tolist():
        shape, own = site.shapes[place], entered[entered["place"] == place]
        known = own[np.isfinite(own["seconds"])]  # older recordings lack the waits
        arrivals = np.sort(known["time"] - known["seconds"])
        through = np.searchsorted(np.sort(known["time"]), arrivals + 1e-3)
        queue = np.arange(1, len(arrivals) + 1) - through
        rush, rush_s = busiest(arrivals, RUSH_S)
        gates.append(
            {
                "name": names[place],
                "place": place,
                "lanes": shape.servers,
                "service_s": shape.service_s,
                "entered": len(own),
                **_waits(known["seconds"]),
                "longest_queue": max(int(queue.max()), 0) if len(known) else None,
                "longest_queue_s": round(float(arrivals[queue.argmax()]), 1) if rush else None,
                "rush_per_min": round(rush * 60 / RUSH_S, 1) if rush else None,
                "rush_s": rush_s,
            }
        )
    return gates


def _waits(seconds: np.ndarray) -> dict[str, float | None]:
    keys = ("mean_wait_s", "p95_wait_s", "longest_wait_s")
    if not len(seconds):
        return dict.fromkeys(keys)
    values = seconds.mean(dtype=float), np.percentile(seconds, 95), seconds.max()
    return {key: round(float(value), 1) for key, value in zip(keys, values, strict=True)}
