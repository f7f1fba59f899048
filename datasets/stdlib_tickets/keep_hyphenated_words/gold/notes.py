import textwrap

# source: https://pydoc.invalid/textwrap.TextWrapper
WRAPPER = textwrap.TextWrapper(width=72, break_on_hyphens=False, break_long_words=False)


def wrap(paragraph: str) -> str:
    return WRAPPER.fill(paragraph)
