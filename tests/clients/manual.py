"""The examples of docs/clients.md. They are fenced with tildes, which test_docs.py passes over."""

import re

from support import ROOT


def examples(heading):
    page = (ROOT / "docs" / "clients.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^~~~\w+\n(.*?)\n~~~$", section, re.M | re.S)
