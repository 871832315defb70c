"""Reads a report without a browser, and writes the runs that the tests of reports share."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

from builders import forward, write_dump, write_monitor

LIMIT_BYTES = 5_000_000
MARKUP = "<script>alert(1)</script>"


@dataclass
class Figure:
    title: str = ""
    sql: str = ""
    columns: list = field(default_factory=list)
    cells: list = field(default_factory=list)
    is_drawn: bool = False

    @property
    def rows(self):
        """Each as a dict of texts, with the first cells that a drawing leaves out put back."""
        rows, above = [], None
        for first, *others in self.cells:
            above = first if first or not self.is_drawn else above
            rows.append(dict(zip(self.columns, [above, *others], strict=True)))
        return rows


class Page(HTMLParser):
    """`page[section, title]` is a figure."""

    def __init__(self, path):
        super().__init__()
        self.sections, self.tags, self.attributes = {}, [], set()
        self.title = self.open = None
        self.feed(path.read_text())

    def __getitem__(self, key):
        (figure,) = [figure for figure in self.sections[key[0]] if figure.title == key[1]]
        return figure

    def figures(self):
        return [figure for section in self.sections.values() for figure in section]

    def handle_starttag(self, tag, attributes):
        self.open = tag
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)
        if tag == "figure":
            self.figure = Figure(is_drawn=bool(dict(attributes)["data-drawing"]))
            self.section.append(self.figure)
        elif tag == "tr" and self.figure.columns:
            self.figure.cells.append([])
        elif tag == "td":
            self.figure.cells[-1].append("")

    def handle_endtag(self, tag):
        self.open = None

    def handle_data(self, text):
        if self.open == "h1":
            self.title = text
        elif self.open == "h2":
            self.section = self.sections[text] = []
        elif self.open == "h3":
            self.figure.title = text
        elif self.open == "pre":
            self.figure.sql = text
        elif self.open == "th":
            self.figure.columns.append(text)
        elif self.open == "td":
            self.figure.cells[-1][-1] = text


def write_markup_run(root):
    """A module whose name is markup makes the first infinity."""
    key = f"Module.{MARKUP}.Linear.forward.0"
    write_dump(root, {key: forward(1.0)})
    overflow = forward(1.0)
    overflow["output"][0] |= {"Max": float("inf"), "Norm": float("inf")}
    write_dump(root, {key: overflow}, step=1)
    return root


def write_steady_run(root, ranks, steps, faults):
    """One tensor that hardly changes. `faults` gives some ranks a step and its norm."""
    for rank in range(ranks):
        norms = [1 + (rank + step) % 7 / 100 for step in range(steps)]
        if rank in faults:
            step, norms[step] = faults[rank]
        lines = [f"0,layers.0.weight,{step},{norm},{norm}" for step, norm in enumerate(norms)]
        header = "vpp_stage,name,step,norm,max"
        write_monitor(root, *lines, header=header, file="grad_unreduced_0-999.csv", rank=rank)
    return root
