import textwrap

import click

from fairness_card.cli.output import styled


@click.command("explain", short_help="Say what a finding means and how to fix it.")
@click.argument("name", metavar="[RULE]", required=False)
def command(name: str | None) -> None:
    """Say what RULE, the name in brackets in a finding, means. Without one, list the rules."""
    from fairness_card import explain
    from fairness_card.findings import catalogue

    if name is None:
        width = max(map(len, catalogue()))
        for rule in sorted(catalogue().values(), key=lambda rule: rule.name):
            click.echo(f"{rule.name:<{width}}  {rule.severity:<7}  {rule.summary}")
        return
    rule = explain(name)
    click.echo(f"{styled(f'{rule.severity}[{rule.name}]', bold=True)} {rule.summary}\n")
    click.echo("\n\n".join(textwrap.fill(paragraph, 90) for paragraph in rule.explanation.split("\n\n")))
    for title, snippet in (("Before", rule.before), ("After", rule.after)):
        click.echo(f"\n{title}:\n{textwrap.indent(snippet.rstrip(), '    ')}")
