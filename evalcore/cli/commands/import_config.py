"""`evalcore import-config`: vendor presets from another tool's config file."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from evalcore.cli.console import out
from evalcore.errors import Refusal

FOLDER = Path("conf", "vendor")
_WORD = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


def command(
    config: Annotated[Path, typer.Argument(metavar="FILE", help="The other tool's config file.")],
    force: Annotated[bool, typer.Option("--force", help="Replace presets of the same names.")] = False,
) -> None:
    """Turn another tool's config into vendor presets in ./conf/vendor."""
    presets = _presets(config)
    files = {FOLDER / f"{name}.yaml": _as_yaml(preset) for name, preset in presets.items()}
    try:
        changed = [str(path) for path in files if path.exists() and path.read_bytes() != files[path]]
        if changed and not force:
            raise Refusal(
                f"This would replace {', '.join(changed)}. Rename what you want to keep, or add --force."
            )
        FOLDER.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
            out().print(f"Wrote {path}")
    except OSError as error:
        raise Refusal(
            f"Cannot write {error.filename}: {error.strerror}. Run this in another folder."
        ) from error
    out().print(f"\nTo use them, add this to a command:\n  -m vendor={','.join(presets)}", soft_wrap=True)


def _presets(config: Path) -> dict[str, dict[str, Any]]:
    """From the first exporter that can read the file."""
    from evalcore import registry
    from evalcore.report.exporter import Exporter

    problems = []
    for name in registry.names(Exporter):
        try:
            exporter = registry.find(Exporter, name)(name=name)
            presets = exporter.presets(config)
            if presets:
                return presets
        except Refusal as problem:
            problems.append(str(problem))
    raise Refusal("\n".join(problems) or f"No installed exporter reads {config}.")


def _as_yaml(preset: dict[str, Any]) -> bytes:
    import yaml

    from evalcore.config.composition import literal

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.Node:
            if text == "???":
                raise Refusal("The config holds '???', which Hydra takes for a missing value. Fill it in.")
            # Hydra reads more as a number than PyYAML does, such as 1e3, so only a word goes unquoted.
            style = None if _WORD.fullmatch(text) else '"'
            return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    Dumper.add_representer(str, Dumper.represent_text)
    # With each `${` escaped, so that Hydra does not put a variable, maybe a key, in its place.
    return yaml.dump(literal(preset), Dumper=Dumper, sort_keys=False, allow_unicode=True).encode()
