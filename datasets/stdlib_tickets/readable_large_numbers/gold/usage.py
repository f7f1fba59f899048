import pprint


def report(bytes_by_user: dict[str, int]) -> str:
    # source: https://pydoc.invalid/pprint.pformat
    return pprint.pformat(bytes_by_user, width=60, underscore_numbers=True, sort_dicts=False)
