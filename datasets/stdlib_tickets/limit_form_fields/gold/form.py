from urllib.parse import parse_qs


def read_form(body: str) -> dict[str, list[str]]:
    # source: https://pydoc.invalid/urllib.parse.parse_qs
    return parse_qs(body, keep_blank_values=True, max_num_fields=100)
