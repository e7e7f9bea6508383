"""A report's text and tables, read without a browser."""

from contextlib import chdir
from html.parser import HTMLParser

from projects import ROOT

from secateur.report import page
from secateur.workflow.session import REPORT, Session


def report_of(project):
    """The HTML of a project's report, from its jobs run in this process."""
    with chdir(project.folder):
        session = Session(project.config, str(ROOT), [], False)
        session.start()
        project.stages = {}
        project._inline(session, session.folders[REPORT].products["report"])
    return (project.stages["report"] / REPORT).read_text(encoding="utf-8")


class Page(HTMLParser):
    """`text` has single spaces. `tables` has each table's rows of cells, under its first heading."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self._text, self._tables, self._in_cell = html, [], "", [], False
        self.feed(html[html.index("<body>") :])
        self.text = " ".join(self._text.split())
        self.tables = {}
        for table in self._tables:
            rows = [[" ".join(cell.split()) for cell in row] for row in table]
            self.tables.setdefault(rows[0][0], rows[1:])

    @classmethod
    def of(cls, *results, config=None):
        return cls(page.render(list(results), config or {}))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "table":
            self._tables.append([])
        elif tag == "tr":
            self._tables[-1].append([])
        elif tag in ("th", "td"):
            self._tables[-1][-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("th", "td")

    def handle_data(self, data):
        self._text += data
        if self._in_cell:
            self._tables[-1][-1][-1] += data

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]

    def before(self, words):
        return self.text[: self.text.index(words)]
