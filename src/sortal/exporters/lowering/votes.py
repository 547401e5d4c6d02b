"""Models that combine the probabilities of several others."""

from sortal.exporters.expressions import Expr, case, function, times
from sortal.exporters.lowering.kinds import decision, probabilities
from sortal.exporters.lowering.rows import Row
from sortal.exporters.lowering.shares import greatest, normalised, softmax
from sortal.exporters.program import Program
from sortal.models.additive import LEAST_LIKELIHOOD
from sortal.models.few_labels import Mixture, Product
from sortal.models.vote import Vote


@probabilities.of(Vote)
def _vote(model: Vote, program: Program, row: Row) -> list[Expr]:
    names = model.schema.class_names

    def ballot(index: int) -> list[Expr]:
        member, weight = model.members[index], model.member_weights[index]
        with program.member(f"m{index + 1}"):
            shares = probabilities(member, program, row)
            if model.by == "probability":
                return [times(weight, share) for share in shares]
            shares = program.each("p", names, shares)
            if model.by == "class":
                choice, votes = decision(member, program, shares), [weight] * len(shares)
            else:
                choice, votes = greatest(program, shares), [weight * share for share in shares]
            answer = choice.code(program)
        return [case([(answer.equals(code), vote)], 0.0) for code, vote in enumerate(votes)]

    ballots = map(ballot, range(len(model.members)))
    return normalised(program, names, program.sums("votes", names, ballots))


@probabilities.of(Product)
def _product(model: Product, program: Program, row: Row) -> list[Expr]:
    def logs(index: int) -> list[Expr]:
        with program.member(f"view{index + 1}"):
            shares = probabilities(model.members[index], program, row)
        return [function("ln", function("greatest", share, LEAST_LIKELIHOOD)) for share in shares]

    names = model.schema.class_names
    return softmax(
        program, names, program.sums("score", names, map(logs, range(len(model.members))))
    )


@probabilities.of(Mixture)
def _mixture(model: Mixture, program: Program, row: Row) -> list[Expr]:
    parts = list(zip(model.owners, probabilities(model.components, program, row), strict=True))
    totals = (
        program.total(f"components_{name}", (share for owner, share in parts if owner == code))
        for code, name in enumerate(model.schema.class_names)
    )
    return [function("least", total, 1.0) for total in totals]
