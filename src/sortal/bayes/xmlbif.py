"""XMLBIF 0.3. No entity is expanded, and no other file is opened."""

import math
import re
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from sortal.bayes.declarations import Declarations, Token
from sortal.display import printable, quoted
from sortal.errors import SortalError
from sortal.models.bayes_net import Network
from sortal.readers.source import Content

MAX_DEPTH = 50


@dataclass(slots=True)
class _Element:
    tag: str
    line: int
    attributes: dict[str, str]
    children: list["_Element"] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)

    def all(self, tag: str) -> list["_Element"]:
        return [child for child in self.children if child.tag == tag]

    @property
    def token(self) -> Token:
        return Token(" ".join("".join(self.parts).split()), self.line)


def read_xmlbif(source: Content, encoding: str | None = None) -> Network:
    """`encoding` overrules the one that the file declares."""

    def only(parent: _Element, tag: str) -> _Element:
        if len(found := parent.all(tag)) != 1:
            problem = f"expected one <{tag}> here, as XMLBIF 0.3 has, but found {len(found):,}."
            raise source.error(found[1].line if found else parent.line, f"{problem} Correct it.")
        return found[0]

    declared = Declarations(source)
    network = only(only(_parsed(source, encoding), "BIF"), "NETWORK")
    for variable in network.all("VARIABLE"):
        name = only(variable, "NAME").token
        kind = variable.attributes.get("TYPE", "nature")
        if kind.lower() not in ("nature", "discrete"):
            problem = f"{quoted(name.text)} is a {quoted(kind)} variable, not one of chance."
            raise source.error(variable.line, f"{problem} Remove it, or make its TYPE nature.")
        declared.declare(name, [outcome.token.text for outcome in variable.all("OUTCOME")])
    for definition in network.all("DEFINITION"):
        parents = [given.token for given in definition.all("GIVEN")]
        family = declared.family(only(definition, "FOR").token, parents)
        table, shape = only(definition, "TABLE"), declared.shape(family)
        lines = enumerate("".join(table.parts).split("\n"), start=table.line)
        numbers = [Token(word, at) for at, line in lines for word in line.replace(",", " ").split()]
        values = declared.probabilities(numbers, math.prod(shape), table.line)
        declared.define(family, values.reshape(shape), table.line)
    return declared.network()


def _parsed(source: Content, encoding: str | None) -> _Element:
    """A stand-in for the document, whose child is the root. Tags are put in upper case."""
    parser, open_elements = expat.ParserCreate(encoding), [_Element("", 1, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > MAX_DEPTH:
            refuse(f"elements are nested more than {MAX_DEPTH} deep. Give an XMLBIF network.")
        upper = {name.upper(): value for name, value in attributes.items()}
        element = _Element(tag.upper(), parser.CurrentLineNumber, upper)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def entity(name: str, *_: object) -> None:
        refuse(f"entities such as {quoted(name)} are not read. Write its text in its place.")

    def refuse(problem: str) -> NoReturn:
        raise source.error(parser.CurrentLineNumber, problem)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].parts.append(text)
    parser.CommentHandler = lambda text: open_elements[-1].parts.append("\n" * text.count("\n"))
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    parser.specified_attributes = True  # or a long default in the DTD would be copied for each use
    try:
        # Pasting leaves blank lines above the declaration, where XML allows none.
        parser.Parse(re.sub(rb"\A(\s++)(<\?xml[^>]*>)", rb"\2\1", source.data), True)
    except SortalError:
        raise
    except expat.ExpatError as error:
        problem = f"the XML is broken ({expat.ErrorString(error.code)}). Correct it"
        raise source.error(error.lineno, f"{problem}, or name its --encoding.") from None
    except (ValueError, LookupError) as error:
        problem = f"its encoding cannot be read ({printable(error)}). Name it with --encoding."
        raise source.error(1, problem) from None
    return open_elements[0]
