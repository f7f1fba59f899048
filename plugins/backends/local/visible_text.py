"""The text that a reader of an HTML page sees."""

import re
from html.parser import HTMLParser

_HIDDEN_TAGS = ("script", "style", "template", "svg", "nav", "title")
_BLOCK_TAG = re.compile("p|div|br|li|d[dt]|tr|h[1-6]|pre|blockquote|section|article|header|footer")
_CELL_TAGS = ("td", "th")


def read_html(html: str) -> tuple[str, str]:
    """The page's title and its text, with a blank line between blocks."""
    parser = _TextParser()
    parser.feed(html.replace("<![", "&lt;!["))  # the parser raises on a marked section it does not know
    parser.close()
    title = " ".join(parser.title.split())
    text = re.sub(r"\n\s*\n", "\n\n", "".join(parser.parts))
    return title, text


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.parts: list[str] = []
        self._open_hidden_tags: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _HIDDEN_TAGS:
            self._open_hidden_tags.append(tag)
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open_hidden_tags:
            position = self._open_hidden_tags.index(tag)
            del self._open_hidden_tags[position:]  # with any tag left open inside it
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._open_hidden_tags == ["title"]:
            self.title += data
        elif not self._open_hidden_tags:
            self.parts.append(data)

    def _separate(self, tag: str) -> None:
        if _BLOCK_TAG.fullmatch(tag):
            self.parts.append("\n\n")
        elif tag in _CELL_TAGS:
            self.parts.append(" ")
