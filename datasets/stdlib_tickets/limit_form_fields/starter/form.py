from urllib.parse import parse_qs


def read_form(body: str) -> dict[str, list[str]]:
    return parse_qs(body)
