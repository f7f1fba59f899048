from pathlib import Path

import pandas as pd

from evalcore import write_csv
from tests.folders import read_csv


def test_formulas_stay_text_and_everything_else_stays_as_it_is():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t1", "-5 degrees"]
    plain = ["-5", "+3.5", "-1,000", "-5%", "-", "007", "NA", "a=b", 'a\rb\n"c", d', "é😀"]
    write_csv(Path("out.csv"), pd.DataFrame({"=text": formulas + plain, "number": -1.5, "unknown": None}))
    assert read_csv("out.csv") == [
        {"'=text": text, "number": "-1.5", "unknown": ""} for text in [f"'{f}" for f in formulas] + plain
    ]
