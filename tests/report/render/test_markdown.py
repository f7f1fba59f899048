from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evalcore.report.render.markdown import escape


@given(st.text("ab1 _*`[]()<>&;|\\~!#-+:/.@$\n") | st.sampled_from(["![a](http://b.c)", "<b>", "&amp;"]))
def test_markdown_shows_any_text_as_it_is(text):
    source = f"| a | b |\n| --- | --- |\n| {escape(text)} | end |"
    cells = [
        token for token in MarkdownIt().enable(["table", "strikethrough"]).parse(source) if token.children
    ]
    shown = [child for token in cells[2:] for child in token.children]
    assert {child.type for child in shown} == {"text"}
    assert "".join(child.content for child in shown) == " ".join(text.split()) + "end"
