"""The parts of a page, in the order in which a reviewer needs them."""

from fairness_card.rendering.blocks import Page
from fairness_card.rendering.parts.citables import citables
from fairness_card.rendering.parts.claims import claims
from fairness_card.rendering.parts.disclosures import disclosures
from fairness_card.rendering.parts.evidence import findings, gaps, tables
from fairness_card.rendering.parts.media import media
from fairness_card.rendering.parts.metrics import metrics
from fairness_card.rendering.parts.protocols import protocols
from fairness_card.rendering.parts.scorecard import scorecard
from fairness_card.rendering.parts.sources import Sources
from fairness_card.rendering.parts.targets import targets
from fairness_card.rendering.parts.top import byline, cautions, notices, subject, tally
from fairness_card.rendering.parts.verdicts import verdicts


def page_of(sources: Sources) -> Page:
    audit, report = sources.audit, sources.analysis
    blocks = [
        *notices(audit, report),
        *tally(report),
        *verdicts(sources),
        *claims(sources),
        *scorecard(sources),
        *targets(sources),
        *gaps(report),
        *findings(audit, report),
        *protocols(sources),
        *metrics(sources),
        *media(sources),
        *tables(audit, report),
        *disclosures(audit.document.data or {}),
    ]
    quotable = list(citables(audit))
    return Page(subject(audit), byline(audit), blocks, sources.panels.made, quotable, cautions(audit, report))
