"""Labels that show what differs between cells, and nothing else."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalcore.store.manifest import AXES, CellEntry, JudgeEntry


def labelled(cells: Sequence[CellEntry]) -> list[CellEntry]:
    differences = {
        axis: _differences([(cell.names[axis], cell.options[axis]) for cell in cells]) for axis in AXES
    }
    result = []
    for number, cell in enumerate(cells):
        variants = {axis: " ".join([cell.names[axis], *differences[axis][number]]) for axis in AXES}
        label = [variants["vendor"]]
        for axis in (axis for axis in AXES if axis != "vendor" and cell.names[axis]):
            if len({other.names[axis] for other in cells} - {""}) > 1:
                label.append(f"{axis}={variants[axis]}")
            else:
                label += [f"{axis}.{difference}" for difference in differences[axis][number]]
        result.append(cell.model_copy(update={"variants": variants, "label": " ".join(label)}))
    labels = _numbered([cell.label for cell in result])
    judges = _judge_labels([judge for cell in cells for judge in cell.judges])
    return [
        cell.model_copy(
            update={
                "label": label,
                "judges": tuple(j.model_copy(update={"label": judges[j.key]}) for j in cell.judges),
            }
        )
        for cell, label in zip(result, labels, strict=True)
    ]


def _judge_labels(judges: list[JudgeEntry]) -> dict[str, str]:
    distinct = list({judge.key: judge for judge in judges}.values())
    differences = _differences([(judge.config["name"], judge.options) for judge in distinct])
    labels = [
        " ".join([judge.config["name"], *own]) for judge, own in zip(distinct, differences, strict=True)
    ]
    return dict(zip((judge.key for judge in distinct), _numbered(labels), strict=True))


def _differences(things: list[tuple[str, dict[str, Any]]]) -> list[list[str]]:
    """For each named set of options, `key=value` for those in which others of its name differ."""
    result = []
    for name, options in things:
        alike = [other for other_name, other in things if other_name == name]
        keys = dict.fromkeys(key for other in alike for key in other)
        values = {key: [other.get(key) for other in alike] for key in keys}
        differing = [key for key in keys if any(value != values[key][0] for value in values[key])]
        if "model.name" in differing:  # the name says enough about a judge's model
            differing = [key for key in differing if key == "model.name" or not key.startswith("model.")]
        result.append([f"{_short(key)}={_shown(options.get(key), values[key])}" for key in differing])
    return result


def _short(key: str) -> str:
    return key.removeprefix("params.").removesuffix(".name")


def _shown(value: Any, among: list[Any]) -> str:
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if not Path(value).is_absolute():
        return value
    others = [Path(other).parts for other in among if isinstance(other, str) and other != value]
    parts = Path(value).parts
    length = next((n for n in range(1, len(parts)) if all(o[-n:] != parts[-n:] for o in others)), len(parts))
    return Path(*parts[-length:]).as_posix()


def _numbered(labels: list[str]) -> list[str]:
    """Things can differ in what no label shows, such as the content of a prompt."""
    return [
        label + (f" #{n + 1}" if (n := labels[:i].count(label)) else "") for i, label in enumerate(labels)
    ]
