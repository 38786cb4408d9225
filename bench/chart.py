"""Draws times as an SVG of bars, with a panel for each job."""
import math
from collections.abc import Mapping, Sequence

LABELS, PANEL, ROW, TOP = 110, 220, 22, 34
LONGEST_BAR = 150


def draw(jobs: Sequence[str], rows: Mapping[str, Sequence[float]]) -> str:
    """The times span four decades, so the bars are logarithmic, from 0.1 ns."""
    longest = math.log10(10 * max(max(times) for times in rows.values()))
    width, height = LABELS + PANEL * len(jobs), TOP + ROW * len(rows) + 26
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             'font-family="sans-serif" font-size="13" fill="#222">',
             f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
             f'<text x="{LABELS}" y="{height - 8}" fill="#666">Nanoseconds for one id, on a '
             'logarithmic scale. Shorter is faster.</text>']
    parts += [f'<text x="{LABELS + PANEL * column}" y="22" font-weight="bold">{job}</text>'
              for column, job in enumerate(jobs)]
    for row, (name, times) in enumerate(rows.items()):
        y = TOP + ROW * row
        colour = "#13795b" if name.startswith("objectid") else "#9aa3ab"
        parts.append(f'<text x="{LABELS - 8}" y="{y + 13}" text-anchor="end">{name}</text>')
        for column, ns in enumerate(times):
            x = LABELS + PANEL * column
            bar = max(1, round(LONGEST_BAR * math.log10(10 * ns) / longest))
            parts += [f'<rect x="{x}" y="{y}" width="{bar}" height="16" fill="{colour}"/>',
                      f'<text x="{x + bar + 5}" y="{y + 13}">{float(f"{ns:.2g}"):g}</text>']
    return "\n".join([*parts, "</svg>", ""])
