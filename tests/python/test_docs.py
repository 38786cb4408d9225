"""Runs the examples of every page in docs/ that has Python's prompt."""
import doctest
import functools
import os

import tap


def check_page(page):
    os.symlink(tap.ROOT / "examples", "examples")
    # A closing fence ends an example's output, as a blank line does.
    text = page.read_text().replace("\n```\n", "\n\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    report = []
    result = doctest.DocTestRunner().run(examples, out=report.append)
    assert result.attempted and not result.failed, "".join(report)


if __name__ == "__main__":
    tap.run((f"the examples of {page.name}", functools.partial(check_page, page))
            for page in sorted(tap.ROOT.glob("docs/*.md")) if "\n>>> " in page.read_text())
