"""What one cell can hold besides plain text: a list, a mapping or several links."""

import ast
import json
import re
import warnings
from typing import Any

# A comma or a bar belongs to a link unless another link follows it.
_LINK = re.compile(r"https?://(?:(?![,;|]+https?://)[^\s<>\"])+", re.IGNORECASE)
_SIMPLE_LINK = re.compile(r"https?://[\w./?=&%+-]+")  # nearly all are, and they need no tidying
_BARE_LINK = re.compile(r"www\.[^\s,;]+|(?:[\w-]+\.)+[a-z]{2,}/[^\s,;]*")
# NumPy prints a list with no commas, and Python would read its texts as one.
_NUMPY_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d[\d.]*+""")
_NUMPY_LIST = re.compile(rf"\[\s*(?:(?:{_NUMPY_ITEM.pattern})\s+)+(?:{_NUMPY_ITEM.pattern})\s*\]")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def embedded(cell: Any) -> Any:
    """The list or mapping that a cell spells out in JSON or as Python prints it, or else the cell."""
    if not isinstance(cell, str) or not _is_bracketed(cell):
        return cell
    try:
        try:
            return _DECODER.decode(cell)
        except ValueError:
            return _as_python_prints(cell)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return cell


def _is_bracketed(text: str) -> bool:
    return (text.startswith("[") and text.endswith("]")) or (text.startswith("{") and text.endswith("}"))


def _as_python_prints(text: str) -> Any:
    if _NUMPY_LIST.fullmatch(text):
        text = f"[{', '.join(_NUMPY_ITEM.findall(text))}]"
    with warnings.catch_warnings(action="ignore"):  # about unknown escapes
        return _literal(ast.parse(text, mode="eval").body, text)


def _literal(node: ast.expr | None, source: str) -> Any:
    match node:
        case ast.Constant(value=str() | None):
            return node.value
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return ast.get_source_segment(source, node)
        case ast.List() | ast.Tuple():
            return [_literal(item, source) for item in node.elts]
        case ast.Call(func=ast.Name(id="array"), args=[items]):  # NumPy's, within a mapping
            return _literal(items, source)
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            return {str(_literal(name, source)): _literal(value, source) for name, value in pairs}
    raise ValueError("not a literal")


def links(cell: Any) -> list[str]:
    """The web addresses in a cell, without the punctuation around them or a browser's highlight."""
    if isinstance(cell, str) and _SIMPLE_LINK.fullmatch(cell):
        return [cell]
    cell = embedded(cell)
    if isinstance(cell, str):
        return _links_in_text(cell)
    items = cell.values() if isinstance(cell, dict) else cell
    found = []
    for item in items:
        if isinstance(item, str | list | dict):
            found += links(item)
    return found


def _links_in_text(text: str) -> list[str]:
    found = _LINK.findall(text)
    if not found and _BARE_LINK.fullmatch(text):
        found = ["https://" + text]
    return [_tidy(link) for link in found]


def _tidy(link: str) -> str:
    link = link.partition(":~:")[0].rstrip("#,;|'")
    # A full stop may be part of the address, as in /wiki/Apple_Inc., but not after a stray bracket.
    while link.count(")") > link.count("(") and link.rstrip(".,").endswith(")"):
        link = link.rstrip(".,")[:-1]
    return link
