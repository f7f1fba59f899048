import argparse


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="prune")
    parser.add_argument("--delete-all", action="store_true")
    return parser.parse_args(arguments)
