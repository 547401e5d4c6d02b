"""Networks, and any other model that shows no working of its own."""

from sortal.explanations.attributions import USUAL_ROW, approximate_reasons, attributed
from sortal.explanations.phrases import own_shares_text
from sortal.explanations.stages import Stage, reasons, stage, working
from sortal.explanations.view import View
from sortal.models.layers import Layers
from sortal.models.model import Model


@working.register
def _(model: Model, view: View) -> list[Stage]:
    lines, found = attributed(model, view)
    heading = f"The model shows no working, and gives {own_shares_text(model, view)}."
    return [stage(model, view, "other", [heading, *lines], found)]


@working.register
def _(model: Layers, view: View) -> list[Stage]:
    lines, found = attributed(model, view, USUAL_ROW)
    heading = f"The network gives {own_shares_text(model, view)}."
    return [stage(model, view, "network", [heading, *lines], found)]


reasons.register(Model, approximate_reasons)
