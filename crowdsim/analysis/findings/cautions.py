"""Reasons to read a report with care, and which findings rest on them."""

import re
from collections.abc import Sequence
from typing import Any

from crowdsim.analysis.findings.finding import Finding
from crowdsim.analysis.scan import Scan
from crowdsim.recording import Header
from crowdsim.recording.forces import NO_FORCES

DENSEST_FILMED = 10.0  # at Mina in 2006 [people/m²]


def cautions(scan: Scan, summary: dict[str, Any], peak_density: float) -> list[str]:
    """About the run, and then about its scene."""
    header, notes = scan.recording.header, []
    label = header.clock.label
    if not summary["complete"]:
        notes.append(
            f"The recording is incomplete: it stops at {label(summary['end_s'])}, and the run "
            f"was to go on until {label(summary['planned_end_s'])}."
        )
    if not summary["force"]["recorded"]:
        notes.append(f"The recording {NO_FORCES}.")
    if summary["estimated_start"]:
        notes.append(f"The run began at {label(summary['start_s'])} from an estimate of the crowd.")
    elif summary["start_s"]:
        notes.append(f"The recording begins at {label(summary['start_s'])}, after the scene does.")
    cut_short = summary["planned_end_s"] < header.clock.duration_s - 1
    if summary["complete"] and summary["on_site"] and cut_short:
        notes.append(f"The run was ended at {label(summary['end_s'])}, before the scene's own end.")
    if peak_density > DENSEST_FILMED:
        notes.append(
            f"The run reaches {peak_density:.1f} people/m², and no crowd has been filmed at over "
            f"{DENSEST_FILMED:g}. The model is out of its range there: "
            "the danger stands, but the figure is not exact."
        )
    if scan.interval_s > 2:
        notes.append(
            f"Positions were recorded only every {scan.interval_s:g} s, so short jams and "
            "some crossings of lines can be missed."
        )
    return list(dict.fromkeys([*notes, *header.cautions]))


def with_cautions(findings: Sequence[Finding], header: Header) -> list[Finding]:
    """Each finding with the scene's cautions that name a place or act which it rests on."""
    # Namesakes are numbered in a report, and may not be in a caution.
    plain = dict(zip(header.site.place_names(), (s.name for s in header.site.shapes), strict=True))
    names = {*plain, *plain.values(), *(one.act for one in header.sets)} - {""}
    # The longest first, so that "North Bar" is not taken for "Bar".
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    pattern = re.compile(rf"(?<!\w)(?:{choices})(?!\w)")
    named = {caution: set(pattern.findall(caution)) for caution in header.cautions}

    def its_own(finding: Finding) -> list[str]:
        own = {*finding["places"], *map(plain.get, finding["places"]), finding.get("act")}
        return [caution for caution, found in named.items() if found & own]

    return [finding | {"cautions": its_own(finding)} for finding in findings]
