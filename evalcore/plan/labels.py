"""Labels that show what differs between cells, and nothing else."""

import json
from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalcore.store.manifest import AXES, Axis, CellEntry, JudgeEntry


def labelled(cells: Sequence[CellEntry]) -> list[CellEntry]:
    """The cells with the labels and variants that they and their judges have among each other."""
    judge_labels = _judge_labels([judge for cell in cells for judge in cell.judges])
    taken: Counter[str] = Counter()
    result = []
    for cell in cells:
        differences = {axis: _cell_differences(cell, axis, cells) for axis in AXES}
        variants = {axis: " ".join([cell.names[axis], *differences[axis]]) for axis in AXES}
        words = [variants["vendor"]]
        for axis in AXES:
            if axis == "vendor" or not cell.names[axis]:
                continue
            if len({other.names[axis] for other in cells if other.names[axis]}) > 1:
                words.append(f"{axis}={variants[axis]}")
            else:
                words += [f"{axis}.{difference}" for difference in differences[axis]]
        filters = _differences(cell.filters, [other.filters for other in cells], defaults={})
        words += [f"filters.{difference}" for difference in filters]
        if cell.filters:
            variants["filters"] = json.dumps(cell.filters)
        judges = tuple(judge.model_copy(update={"label": judge_labels[judge.key]}) for judge in cell.judges)
        label = _numbered(" ".join(words), taken)
        result.append(cell.model_copy(update={"label": label, "variants": variants, "judges": judges}))
    return result


def _cell_differences(cell: CellEntry, axis: Axis, cells: Sequence[CellEntry]) -> list[str]:
    same_name = [other for other in cells if other.names[axis] == cell.names[axis]]
    defaults = ChainMap(*(other.defaults.get(axis, {}) for other in same_name))
    differences = _differences(cell.options[axis], [other.options[axis] for other in same_name], defaults)
    if axis != "vendor":
        return differences
    # Where a removed field is all that tells two cells apart, it is named.
    twins = [other for other in same_name if other.options[axis] == cell.options[axis]]
    for field in cell.removed_fields:
        if any(field not in twin.removed_fields for twin in twins):
            differences = [text for text in differences if text != f"{_short(field)}=null"]
            differences.append(f"without {_short(field)}")
    return differences


def _judge_labels(judges: list[JudgeEntry]) -> dict[str, str]:
    """By the judge's key."""
    distinct = {judge.key: judge for judge in judges}
    taken: Counter[str] = Counter()
    labels = {}
    for key, judge in distinct.items():
        name = judge.config["name"]
        same_name = [other for other in distinct.values() if other.config["name"] == name]
        defaults = ChainMap(*(other.defaults for other in same_name))
        differences = _differences(judge.options, [other.options for other in same_name], defaults)
        labels[key] = _numbered(" ".join([name, *differences]), taken)
    return labels


def _differences(
    options: dict[str, Any], among: list[dict[str, Any]], defaults: Mapping[str, Any]
) -> list[str]:
    """`option=value` for each of the options that is not the same in all of `among`."""
    differing = {}
    for option in dict.fromkeys(option for other in among for option in other):
        values = [other.get(option) for other in among]
        if any(value != values[0] for value in values):
            differing[option] = values
    differences = []
    for option, values in differing.items():
        follows_from_the_model = "model.name" in differing and option.startswith("model.")
        if option == "model.name" or not follows_from_the_model:
            value = options.get(option, defaults.get(option))
            differences.append(f"{_short(option)}={_shown(value, values)}")
    return differences


def _short(option: str) -> str:
    return option.removeprefix("params.").removesuffix(".name")


def _shown(value: Any, among: list[Any]) -> str:
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if not Path(value).is_absolute():
        return value
    others = [Path(other) for other in among if isinstance(other, str) and other != value]
    return _shortest_distinct_end(Path(value), others)


def _shortest_distinct_end(path: Path, others: list[Path]) -> str:
    for length in range(1, len(path.parts)):
        end = path.parts[-length:]
        if all(other.parts[-length:] != end for other in others):
            return Path(*end).as_posix()
    return path.as_posix()


def _numbered(label: str, taken: Counter[str]) -> str:
    """Things can differ in what no label shows, such as the content of a prompt."""
    taken[label] += 1
    return label if taken[label] == 1 else f"{label} #{taken[label]}"
