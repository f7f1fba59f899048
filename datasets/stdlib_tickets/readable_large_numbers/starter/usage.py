import pprint


def report(bytes_by_user: dict[str, int]) -> str:
    return pprint.pformat(bytes_by_user, width=60)
