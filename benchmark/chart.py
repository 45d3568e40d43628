#!/usr/bin/env python3
"""Draws an SVG chart of Hornbeam's speed against its best peer, from the JSON lines of hornbeam-bench."""

import argparse
import json
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

SUITES = {"solve": "Time to solution", "spmv": "Sparse product", "step": "Krylov step"}
METHODS = {"cg": "CG", "bicgstab": "BiCGSTAB", "gmres": "GMRES(30)"}
OURS = {"hornbeam": ("Hornbeam", "#1b7a4a"), "unmirrored": ("Hornbeam without use of symmetry", "#9ccfb2")}
INK, FAINT_INK, GRID = "#1f2328", "#59636e", "#dde1e6"

WIDTH, MARGIN = 900, 16
BARS_LEFT, BARS_WIDTH = 215, 370
ROW_HEIGHT, BAR_HEIGHT, THIN_BAR_HEIGHT = 30, 14, 7


@dataclass
class Row:
    """The seconds of each implementation on one problem with one method."""

    label: str
    seconds: dict[str, float] = field(default_factory=dict)

    def best_peer(self) -> str | None:
        peers = [name for name in self.seconds if name not in OURS]
        return min(peers, key=self.seconds.__getitem__, default=None)

    def ratios(self) -> dict[str, float]:
        """The best peer's time over each of Hornbeam's. Empty unless both sides were measured."""
        peer = self.best_peer()
        if peer is None or "hornbeam" not in self.seconds:
            return {}
        return {name: self.seconds[peer] / self.seconds[name] for name in OURS if name in self.seconds}


Panels = dict[str, list[Row]]


def read_panels(paths: Iterable[Path]) -> Panels:
    """Groups the lines by device and suite. A later line replaces an earlier one on the same measurement."""
    panels: dict[str, dict[tuple[str, str], Row]] = {}
    for path in paths:
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                if record["suite"] not in SUITES:
                    continue
                seconds = float(record["seconds"])
                if not 0 < seconds < math.inf:
                    raise ValueError(f"{seconds} seconds")
                method = METHODS.get(record.get("method"), "")
                label = ", ".join(filter(None, [method, short_name(record["problem"])]))
                rows = panels.setdefault(f"{SUITES[record['suite']]} on {record['device']}", {})
                row = rows.setdefault((record["problem"], method), Row(label))
                row.seconds[record["implementation"]] = seconds
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise ValueError(f"{path}:{number}: not a line of hornbeam-bench ({error!r})") from error
    compared = {title: [row for row in rows.values() if row.ratios()] for title, rows in panels.items()}
    return {title: rows for title, rows in compared.items() if rows}


def short_name(problem: str) -> str:
    prefix = "shuffled:" if problem.startswith("shuffled:") else ""
    return prefix + Path(problem.removeprefix(prefix)).name.removesuffix(".gz").removesuffix(".mtx")


def format_seconds(seconds: float) -> str:
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def text(x: float, y: float, words: str, fill: str = INK, anchor: str = "start", bold: bool = False) -> str:
    weight = ' font-weight="600"' if bold else ""
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{fill}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"/>'


def draw_row(row: Row, top: float, unit: float) -> Iterator[str]:
    ratios = row.ratios()
    peer = row.best_peer() or ""
    baseline = top + BAR_HEIGHT - 2
    yield text(BARS_LEFT - 8, baseline, row.label, anchor="end")
    yield box(BARS_LEFT, top, ratios["hornbeam"] * unit, BAR_HEIGHT, OURS["hornbeam"][1])
    if "unmirrored" in ratios:
        yield box(BARS_LEFT, top + BAR_HEIGHT + 1, ratios["unmirrored"] * unit, THIN_BAR_HEIGHT, OURS["unmirrored"][1])
    yield text(BARS_LEFT + BARS_WIDTH + 52, baseline, f"{ratios['hornbeam']:.2f}×", anchor="end", bold=True)
    times = f"{format_seconds(row.seconds['hornbeam'])}; {peer} {format_seconds(row.seconds[peer])}"
    yield text(BARS_LEFT + BARS_WIDTH + 64, baseline, times, FAINT_INK)


def draw_panel(title: str, rows: list[Row], top: float) -> Iterator[str]:
    """Bars start at zero, and the dark line marks the best peer's speed."""
    longest = max(ratio for row in rows for ratio in row.ratios().values())
    tick = math.ceil(longest / 8)
    end = tick * math.ceil(max(longest, 1) / tick)
    unit = BARS_WIDTH / end
    rows_top, rows_height = top + 26, len(rows) * ROW_HEIGHT
    yield text(MARGIN, top + 12, title, bold=True)
    for value in range(0, end + 1, tick):
        yield box(BARS_LEFT + value * unit - 0.5, rows_top - 4, 1, rows_height, GRID)
        yield text(BARS_LEFT + value * unit, rows_top + rows_height + 10, f"{value}×", FAINT_INK, "middle")
    for index, row in enumerate(rows):
        yield from draw_row(row, rows_top + index * ROW_HEIGHT, unit)
    yield box(BARS_LEFT + unit - 0.75, rows_top - 4, 1.5, rows_height, INK)


def draw_chart(panels: Panels) -> str:
    title = "Speed relative to the fastest peer in the same run"
    parts = [text(MARGIN, 26, title, bold=True)]
    for left, (name, colour) in zip((500, 610), OURS.values(), strict=True):
        parts += [box(left, 16, 12, 12, colour), text(left + 18, 26, name)]
    top = 50
    for panel_title, rows in panels.items():
        parts += draw_panel(panel_title, rows, top)
        top += len(rows) * ROW_HEIGHT + 56
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" viewBox="0 0 {WIDTH} {top}" '
        'font-family="Helvetica, Arial, sans-serif" font-size="13" role="img">'
    )
    return "\n".join([opening, f"<title>{title}</title>", box(0, 0, WIDTH, top, "#ffffff"), *parts, "</svg>\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="files from hornbeam-bench --json or --json-file")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the SVG file to write")
    arguments = parser.parse_args()
    try:
        panels = read_panels(arguments.results)
        if not panels:
            raise ValueError("no problem has times for both hornbeam and a peer")
        arguments.output.write_text(draw_chart(panels), encoding="utf-8")
    except (OSError, ValueError) as error:
        print(f"chart.py: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
