import textwrap

WRAPPER = textwrap.TextWrapper(width=72)


def wrap(paragraph: str) -> str:
    return WRAPPER.fill(paragraph)
