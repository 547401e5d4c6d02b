"""The lines of a rule learner's trace."""

from sortal.data.schema import Schema
from sortal.display import amount, printable
from sortal.models.condition import merged
from sortal.models.rules import Rule
from sortal.tracing import say, tracer


def say_class(schema: Schema, label: int) -> None:
    say(f"\nRules for {printable(schema.class_names[label])}")


def say_rule(verb: str, rule: Rule, schema: Schema, remark: str) -> None:
    if write := tracer():
        write(f"  {verb:<6} {_premise(merged(rule), schema)}: {remark}")


def rule_line(rule: Rule, label: int, schema: Schema) -> str:
    return f"{_premise(rule, schema)} => {printable(schema.class_names[label])}"


def counts_text(p: float, n: float) -> str:
    return f"p {amount(p)}, n {amount(n)}"


def _premise(rule: Rule, schema: Schema) -> str:
    return " and ".join(condition.text(schema) for condition in rule) or "any row"
