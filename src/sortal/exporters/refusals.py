"""What is said of a part that a target cannot express."""

from sortal.errors import SortalError

_KINDS = {
    "bayes_net": "a Bayesian network, which sums over the states of each gap",
    "exemplars": "a nearest-neighbour model, which searches its training rows",
    "nearest_rule": "a nearest-rule model, which searches its rules by distance",
    "propagated": "a model of propagated labels, which searches its training rows",
}


def refusal(opening: str, part: object) -> SortalError:
    """`opening` is such as "PMML cannot be written"."""
    tag = getattr(part, "tag", "")
    what = f"a part of the kind '{tag}'" if tag else "another library's classifier"
    return SortalError(
        f"{opening} for {_KINDS.get(tag, what)}. "
        "Use sortal predict, or train a tree, rules, naive Bayes or a linear model."
    )
