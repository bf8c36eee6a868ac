"""Draws a run's figures as bars, in an SVG that reads on a light page and on a dark one."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

import everyday_decoding
from documents import DECODE, FRESH
from race import FLOOR

Results = Mapping[str, Mapping[str, Mapping[str, float]]]

WIDTH, COLUMN, LABEL, LONGEST_BAR, ROW, HEADING = 780, 390, 110, 220, 22, 44
# An image cannot see its page's colours. These have a contrast of 4 or more on white and on black.
TEXT, OURS, THEIRS = "#767c85", "#2f7de1", "#8f959e"
NAMES = {"t.msgpack": "tercel", "t.cbor": "tercel, CBOR", "ssrjson": "ssrJSON"}


@dataclass
class Panel:
    title: str
    cases: int
    speeds: dict[str, float]


def _panel(title: str, tables: Sequence[str], results: Results) -> Panel | None:
    """Geometric means of each library's speed over that of the fastest peer in each case."""
    rows = [times for table in tables for times in results.get(table, {}).values()]
    if not rows:
        return None
    names = [name for name in rows[0] if name != FLOOR]
    peers = [name for name in names if not _is_ours(NAMES.get(name, name))]
    speeds = {
        NAMES.get(name, name): statistics.geometric_mean(
            min(times[peer] for peer in peers) / times[name] for times in rows
        )
        for name in names
    }
    return Panel(title, len(rows), dict(sorted(speeds.items(), key=lambda item: -item[1])))


def _is_ours(label: str) -> bool:
    return label.startswith("tercel")


def _panels(results: Results) -> list[Panel]:
    panels = [
        _panel(f"{name} {task[:6]}", [f"{table} {task}", f"Generated {table} {task}"], results)
        for name, table in (("JSON", "JSON"), ("MessagePack", "MessagePack and CBOR"))
        for task in (FRESH, DECODE)
    ]
    panels += [_panel(f"Typed {task[:6]}", [f"Typed {task}"], results) for task in (FRESH, DECODE)]
    panels += [
        _panel("Everyday objects, encode", ["Everyday objects, json"], results),
        _panel("Everyday types, decode", [everyday_decoding.TITLE], results),
    ]
    return [panel for panel in panels if panel]


def _text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(content)}</text>'


def _draw_panel(panel: Panel, left: int, top: int, scale: float) -> list[str]:
    bold = ' font-weight="bold"'
    parts = [_text(left + LABEL, top + HEADING - 10, f"{panel.title} ({panel.cases} cases)", bold)]
    for row, (label, speed) in enumerate(panel.speeds.items()):
        x, y, length = left + LABEL, top + HEADING + row * ROW, speed * scale
        colour, style = (OURS, f'{bold} fill="{OURS}"') if _is_ours(label) else (THEIRS, "")
        parts += [
            _text(x - 8, y + 13, label, f'{style} text-anchor="end"'),
            f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{ROW - 5}" fill="{colour}"/>',
            _text(x + length + 6, y + 13, f"{speed:.2f}×", style),
        ]
    return parts


def draw(results: Results, caption: str) -> str:
    panels = _panels(results)
    if not panels:
        raise SystemExit("the chart needs figures: run the json, compact or typed suite with it")
    title = (
        "Speed against the fastest other library in each case (geometric mean; longer is faster)"
    )
    scale = LONGEST_BAR / max(max(panel.speeds.values()) for panel in panels)
    parts, top = (
        [f"<title>{title}</title>", _text(WIDTH / 2, 18, title, ' text-anchor="middle"')],
        22,
    )
    for first in range(0, len(panels), 2):
        pair = panels[first : first + 2]
        for column, panel in enumerate(pair):
            parts += _draw_panel(panel, column * COLUMN + 8, top, scale)
        top += HEADING + ROW * max(len(panel.speeds) for panel in pair)
    parts.append(_text(WIDTH / 2, top + 22, caption, ' text-anchor="middle" font-size="11"'))
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{WIDTH}" height="{top + 32}" '
        f'viewBox="0 0 {WIDTH} {top + 32}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="13" fill="{TEXT}">'
    )
    return "\n".join([start, *parts, "</svg>\n"])
