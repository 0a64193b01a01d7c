"""The parts of a page, in the order in which a reviewer needs them."""

from fairness_card.checks.audit import Audit
from fairness_card.checks.report import Report
from fairness_card.rendering.blocks import Page
from fairness_card.rendering.parts.behind import Panels
from fairness_card.rendering.parts.citables import citables
from fairness_card.rendering.parts.disclosures import disclosures
from fairness_card.rendering.parts.evidence import findings, gaps, tables
from fairness_card.rendering.parts.metrics import metrics
from fairness_card.rendering.parts.results import results
from fairness_card.rendering.parts.top import byline, cautions, notices, subject, tally


def page_of(audit: Audit, report: Report) -> Page:
    panels = Panels(audit)
    blocks = [
        *notices(audit, report),
        *tally(audit, report),
        *results(audit, panels),
        *gaps(report),
        *findings(audit, report),
        *metrics(audit, panels),
        *tables(audit, report),
        *disclosures(audit.document.data or {}),
    ]
    return Page(
        subject(audit), byline(audit), blocks, panels.made, list(citables(audit)), cautions(audit, report)
    )
