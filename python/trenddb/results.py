"""What the methods of a connection return."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypedDict

FRAME_HEIGHT_PX = 720


class Finding(TypedDict):
    """Something that is wrong with a run. `query` is the SQL that shows the evidence."""

    severity: Literal["error", "warning", "info"]
    kind: str
    rank: int | None
    step: int | None
    subject: str | None
    message: str
    query: str


@dataclass(frozen=True)
class Report:
    """The page of a report, which a notebook shows. `path` is its file, if it was given one."""

    html: str = field(repr=False)
    path: Path | None

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's. Without a base
        # of its own, a link to a section would load the notebook into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="trenddb report" sandbox="allow-scripts" srcdoc="{html.escape(page)}"'
            f' style="width: 100%; height: {FRAME_HEIGHT_PX}px; border: 0"></iframe>'
        )
