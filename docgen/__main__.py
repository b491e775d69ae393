"""`python -m docgen` brings every generated part of the manual up to date."""

from docgen.pages import PAGES, PUBLISHED, refreshed

for page in PAGES:
    old = page.read_text(encoding="utf-8")
    if (new := refreshed(old, PUBLISHED)) != old:
        page.write_text(new, encoding="utf-8")
        print(f"Updated {page.name}")
