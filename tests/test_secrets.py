import json
import os
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.secrets import read_api_key, redact
from tests.scenarios import QUICK


@pytest.mark.parametrize(
    ("template", "encoding"),
    [
        ("EXA_API_KEY={}\r\n", "utf-8-sig"),
        ("EXA_API_KEY={}\r\n", "utf-16"),
        ("# clé\nexport EXA_API_KEY='{}'  # mine\n", "cp1252"),
        ('EXA_API_KEY = "{}"', "utf-8"),
        ("set EXA_API_KEY={} \r\n", "utf-8"),
        ('$env:EXA_API_KEY="{}"\r\n', "utf-16"),
    ],
)
def test_env_files_work_as_people_save_them(cli, exa, openai, questions, template, encoding):
    Path(".env").write_bytes(
        (template.format(os.environ.pop("EXA_API_KEY")) + "\nOPENAI_API_KEY=no").encode(encoding)
    )
    assert cli(*questions(1), *QUICK, "vendor=exa").code == 0


@given(st.text("abcXYZ019-_/+=", min_size=12, max_size=40))
def test_a_key_is_redacted_however_it_is_encoded(key):
    os.environ["SOME_VARIABLE"] = key = f"k3y{key}"
    assert read_api_key(["UNSET", "SOME_VARIABLE"]) == key
    for form in (key, quote(key), quote_plus(key), json.dumps(key).replace("/", r"\/")):
        assert "k3y" not in redact(f"url?key={form}&q=1")


def test_a_placeholder_key_does_not_corrupt_text():
    os.environ["SOME_VARIABLE"] = "anything"
    assert redact(read_api_key(["SOME_VARIABLE"])) == "anything"
