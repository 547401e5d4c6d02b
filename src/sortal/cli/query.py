"""`sortal query`."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import click

from sortal.cli import options
from sortal.cli.console import print_json, print_result, say_saved
from sortal.cli.destinations import check_destinations
from sortal.display import quoted

if TYPE_CHECKING:
    from sortal.bayes import BayesianNetwork


@click.command("query", cls=options.Command)
@click.argument("network")
@click.argument("variable", required=False)
@click.option("--given", multiple=True, metavar="NAME=VALUE", help="What is known. Repeatable.")
@click.option("--save-bif", metavar="FILE", help="Write the network as a BIF file.")
@options.encoding
@options.as_json
def command(
    network: str,
    variable: str | None,
    given: tuple[str, ...],
    save_bif: str | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Ask a Bayesian network how likely each state of a variable is.

    NETWORK is a BIF or XMLBIF file, - for standard input, or a model that bayes_net learned. With
    no VARIABLE, the network is printed.
    """
    if given and variable is None:
        raise click.UsageError("Name the VARIABLE to ask about.")
    check_destinations([save_bif], [network])
    found = _opened(network, encoding)
    posterior = None if variable is None else found.query(variable, _facts(given, found.states))
    if save_bif:
        found.write_bif(save_bif)
        say_saved("the network", save_bif)
    if posterior:
        print_result(posterior, as_json)
    elif as_json:
        print_json(found.to_dict())
    elif not save_bif:
        print(found)


def _opened(path: str, encoding: str | None) -> "BayesianNetwork":
    from sortal.bayes.networks import network_of, parse_network
    from sortal.cli.inputs import about
    from sortal.readers import source
    from sortal.storage import load

    if not (file := source.load(path)).data.startswith(b"PK\3\4"):
        return parse_network(file, encoding)
    classifier = load(path)
    with about(path):
        return network_of(classifier)


def _facts(given: Sequence[str], names: Collection[str]) -> dict[str, str]:
    facts = {}
    for text in given:
        # A name may hold an equals sign, as may a state such as >=7.5.
        own = (name for name in names if text.startswith(f"{name}="))
        name = max(own, key=len, default=text.partition("=")[0])
        if not name or name == text:
            problem = f"write it as NAME=VALUE, not {quoted(text)}."
        elif name in facts:
            problem = f"{quoted(name)} is given twice."
        else:
            facts[name] = text[len(name) + 1 :]
            continue
        raise click.BadParameter(problem, param_hint="'--given'")
    return facts
