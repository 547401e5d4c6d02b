"""Which column is the target, the weight or left out, and which have their kind given."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sortal.data.schema import Kind
from sortal.display import quoted
from sortal.errors import SortalError
from sortal.readers.options import Options
from sortal.readers.sheet import Sheet


@dataclass
class Roles:
    """The user's and the format's choices, by column name."""

    target: str
    weight: str | None
    ignored: set[str]
    aside: list[str]
    kept: set[str]
    kinds: dict[str, Kind] = field(default_factory=dict)
    orders: dict[str, Sequence[str]] = field(default_factory=dict)


def opening_notices(sheet: Sheet, options: Options, roles: Roles) -> list[str]:
    if options.target is not None or sheet.target is not None:
        return list(sheet.notices)
    last = f"The target is the last column, {quoted(roles.target)}. Pass --target for another."
    return [*sheet.notices, last]


def roles_of(sheet: Sheet, options: Options) -> Roles:
    def named(option: str) -> list[str]:
        return [sheet.find(reference, f"--{option}") for reference in getattr(options, option)]

    weight = sheet.weight if options.weight is None else sheet.find(options.weight, "--weight")
    ignored, aside = set(named("ignore")), list(dict.fromkeys(named("aside")))
    priced = options.cost_column
    priced = None if priced is None else sheet.find(priced, "--cost-column")
    taken = {weight, priced, *ignored, *aside}
    others = [name for name in sheet.by_name if name not in taken]
    target = sheet.target or (others or list(sheet.by_name))[-1]
    target = target if options.target is None else sheet.find(options.target, "--target")
    if target in taken:
        raise SortalError(
            f"Column {quoted(target)} is the target, so it cannot also be ignored, set aside, "
            "the weight or the cost column. Name another column."
        )
    roles = Roles(target, weight, ignored, aside, set(named("keep")))
    for kind in Kind.NOMINAL, Kind.NUMERIC, Kind.TEXT, Kind.DATE, Kind.ORDINAL:
        for name in named(kind):
            if roles.kinds.setdefault(name, kind) is not kind:
                raise SortalError(
                    f"Column {quoted(name)} cannot be both --{roles.kinds[name]} and --{kind}. "
                    "Choose one."
                )
    roles.orders = dict(zip(named("ordinal"), options.ordinal.values(), strict=True))
    roles.kept |= roles.kinds.keys()
    roles.ignored |= set(sheet.ignored) - roles.kept
    return roles
