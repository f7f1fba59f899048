"""Comparisons as tables: within a leaderboard or a race, against no search, and along the other axes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from evalcore.report.tables import Format, ReportTable, interval_ends, p_value, points, signed_interval
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import IN_DOUBT, JUDGE_IN_DOUBT, NOT_BORNE_OUT, pairs_of

_WHAT_THE_GAP_IS = "The gap is A minus B, in points, on the tasks that both scored."
_FORMATS: dict[str, Format] = {
    "Gap": points,
    "Lift": points,
    "Its lead": points,
    "95% interval": signed_interval,
    "Adjusted p": p_value,
}
_DOUBTS = {
    IN_DOUBT: "In doubt means that failed, empty or unscored trials could have changed the verdict.",
    NOT_BORNE_OUT: "Not borne out means that the gap gets another verdict once your labels correct it.",
    JUDGE_IN_DOUBT: "Judge in doubt means that the judge may be broken.",
}


def every_pair_table(pairs: pd.DataFrame, margin: float, *, is_race: bool = False) -> ReportTable:
    table = _pairs_table("pairs", "Every pair", pairs, margin)
    if not is_race:
        return table
    note = f"{_WHAT_THE_GAP_IS} A vendor is better only than one that it dropped, whatever the interval."
    frame = table.frame.drop(columns="Adjusted p")
    return replace(table, frame=frame, note=explaining_doubt(note, frame))


def other_axes_tables(pairs: pd.DataFrame, margin: float) -> Iterator[ReportTable]:
    for axis, along_axis in pairs.groupby("axis", sort=False):
        yield _pairs_table("across", f"Changing only the {axis}", along_axis, margin)


def lift_table(cells: Sequence[CellResults], pairs: pd.DataFrame) -> ReportTable:
    vendors = [cell.label for cell in cells if not cell.is_baseline]
    baselines = [cell.label for cell in cells if cell.is_baseline]
    frame = pd.DataFrame()
    if vendors and baselines:
        rows = pd.concat([pairs_of(pairs, label).reset_index() for label in vendors])
        rows = rows[rows["b"] == baselines[0]].reset_index(drop=True)
        frame = pd.DataFrame({"Vendor": rows["a"], **_outcome_columns(rows, "Lift")})
    note = "Points gained over the same model answering from memory."
    return ReportTable("lift", "Lift over no search", frame, explaining_doubt(note, frame), _FORMATS)


def leads_table(front: str, cells: Sequence[CellResults], pairs: pd.DataFrame) -> ReportTable:
    """A race's gaps to the cell in front."""
    against = pairs_of(pairs, front)
    rivals = [cell.label for cell in cells if cell.label in against.index and not cell.is_baseline]
    rows = against.loc[rivals].reset_index()
    frame = pd.DataFrame({"Against": rows["b"], **_outcome_columns(rows, "Its lead")})
    frame = frame.drop(columns="Adjusted p")
    note = "In points, on the tasks that both ran. It is better only than a vendor that it dropped."
    return ReportTable("race", f"{front} against the others", frame, explaining_doubt(note, frame), _FORMATS)


def explaining_doubt(note: str, frame: pd.DataFrame) -> str:
    """A table's note, with the meaning of each doubt that is among its verdicts."""
    verdicts = set(frame.get("Verdict", []))
    return " ".join([note, *(meaning for doubt, meaning in _DOUBTS.items() if doubt in verdicts)])


def _pairs_table(kind: str, title: str, pairs: pd.DataFrame, margin: float) -> ReportTable:
    frame = pd.DataFrame({"A": pairs["a"], "B": pairs["b"], **_outcome_columns(pairs, "Gap")})
    note = (
        f"{_WHAT_THE_GAP_IS} Each interval stands alone, while p "
        f"allows for the other pairs. Equivalent means within {100 * margin:g} points."
    )
    return ReportTable(kind, title, frame, explaining_doubt(note, frame), _FORMATS)


def _outcome_columns(pairs: pd.DataFrame, gap_heading: str) -> dict[str, object]:
    return {
        "Tasks": pairs["tasks"],
        gap_heading: pairs["diff"],
        "95% interval": interval_ends(pairs),
        "Adjusted p": pairs["p_adjusted"],
        "Verdict": pairs["verdict"].where(pairs["caveat"] == "", pairs["caveat"]),
    }
