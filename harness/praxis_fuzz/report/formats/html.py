"""The report as one page that needs no other file, and prints."""

from praxis_fuzz.report.formats import Format
from praxis_fuzz.report.templating import render_page

FORMAT = Format("html", lambda report: render_page("report.html", report=report))
