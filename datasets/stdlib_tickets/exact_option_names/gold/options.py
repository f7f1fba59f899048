import argparse


def parse(arguments: list[str]) -> argparse.Namespace:
    # source: https://pydoc.invalid/argparse.ArgumentParser
    parser = argparse.ArgumentParser(prog="prune", allow_abbrev=False, fromfile_prefix_chars="@")
    parser.add_argument("--delete-all", action="store_true")
    return parser.parse_args(arguments)
