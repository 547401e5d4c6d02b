"""Rules read from a network's weights, one layer at a time.

`units` gives each input and hidden unit a few states. `subsets` follows a row back through them to
a rule, and `rule_list` makes a short list of many such rules.
"""

from sortal.distill.network_rules.classifier import NetworkRulesClassifier

__all__ = ["NetworkRulesClassifier"]
