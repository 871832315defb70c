"""The manual's examples that are fenced with tildes, which test_docs.py passes over."""

import re

from support import ROOT


def examples(page, heading):
    text = (ROOT / "docs" / page).read_text()
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^~~~\w+\n(.*?)\n~~~$", section, re.M | re.S)
