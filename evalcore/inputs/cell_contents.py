"""What one cell can hold besides plain text: a list, a mapping, several answers or several links."""

import ast
import json
import re
import warnings
from typing import Any

# A comma or a bar belongs to a link unless another link follows it.
_LINK = re.compile(r"https?://(?:(?![,;|]+https?://)[^\s<>\"])+", re.IGNORECASE)
_SIMPLE_LINK = re.compile(r"https?://[\w./?=&%+-]+")  # nearly all are, and they need no tidying
_BARE_LINK = re.compile(r"www\.[^\s,;]+|(?:[\w-]+\.)+[a-z]{2,}/[^\s,;]*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def embedded(cell: Any) -> Any:
    """The list or mapping that a cell spells out in JSON or as Python prints it, or else the cell."""
    if not (isinstance(cell, str) and cell[:1] + cell[-1:] in ("[]", "{}")):
        return cell
    try:
        try:
            return _DECODER.decode(cell)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # about unknown escapes
                return _literal(ast.parse(cell, mode="eval").body, cell)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return cell


def _literal(node: ast.expr | None, source: str) -> Any:
    match node:
        case ast.Constant(value=str() | None):
            return node.value
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return ast.get_source_segment(source, node)
        case ast.List() | ast.Tuple():
            return [_literal(item, source) for item in node.elts]
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            return {str(_literal(key, source)): _literal(value, source) for key, value in pairs}
    raise ValueError("not a literal")


def answers(cell: Any, separator: str | None) -> list[str]:
    """The accepted answers in a cell. Raises `ValueError` for a mapping that is not SQuAD's."""
    if isinstance(cell, str):
        return [part.strip() for part in cell.split(separator)] if separator else [cell]
    if isinstance(cell, list):
        return [answer for item in cell for answer in answers(item, None)]
    if "text" in cell:
        return answers(cell["text"], None)
    raise ValueError("not an answer")


def links(cell: Any) -> list[str]:
    """The web addresses in a cell, without the punctuation around them or a browser's highlight."""
    if isinstance(cell, str) and _SIMPLE_LINK.fullmatch(cell):
        return [cell]
    if isinstance(cell, str) and not isinstance(cell := embedded(cell), list | dict):
        found = _LINK.findall(cell) or (["https://" + cell] if _BARE_LINK.fullmatch(cell) else [])
        return [_tidy(link) for link in found]
    items = cell.values() if isinstance(cell, dict) else cell
    return [link for item in items if isinstance(item, str | list | dict) for link in links(item)]


def _tidy(link: str) -> str:
    link = link.partition(":~:")[0].rstrip("#,;|'")
    # A full stop may be part of the address, as in /wiki/Apple_Inc., but not after a stray bracket.
    while link.count(")") > link.count("(") and link.rstrip(".,").endswith(")"):
        link = link.rstrip(".,")[:-1]
    return link
