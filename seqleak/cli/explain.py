"""seqleak explain"""

import click


@click.command("explain")
@click.argument("names", metavar="[CHECK]...", nargs=-1)
@click.option("--format", "layout", type=click.Choice(["text", "md"]), default="text", show_default=True)
def command(names: tuple[str, ...], layout: str) -> None:
    """List the checks, or describe some in full.

    CHECK is an id such as overlap.near, or a family such as overlap.

    \b
    seqleak explain overlap.near
    """
    from seqleak.checks import all_checks, selected_checks
    from seqleak.core.settings import Settings
    from seqleak.report.render.manual import check_list, check_manuals, checks_page

    chosen = selected_checks(Settings.of(checks=names))
    render = checks_page if layout == "md" else check_manuals if names else check_list
    click.echo(render(check for check in all_checks().values() if check.id in chosen), nl=False)
