import re
import subprocess

import pytest
import toolbox

TRACKED = subprocess.check_output(["git", "ls-files", "*.md", ":!internal"], cwd=toolbox.CHECKOUT, text=True).split()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", TRACKED)
def test_links_lead_somewhere(name):
    page = toolbox.CHECKOUT / name
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (toolbox.CHECKOUT / "README.md").read_text()))
    assert {page.name for page in toolbox.CHECKOUT.glob("docs/*.md")} == listed
