import json
import os
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from evalcore.secrets import load_env, read_api_key, redact, redact_message
from tests.emulators.vendor import Page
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


@pytest.mark.parametrize(
    ("variable", "answer"),
    [
        ("DB_PASSWORD", "administrator"),
        ("DEPLOY_TOKEN", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"),
        ("OPENAI_API_KEY", "no-key-required"),
    ],
)
def test_redaction_never_changes_a_score(exa, openai, questions, variable, answer):
    os.environ[variable] = answer
    openai.key = None
    exa.search = lambda query: [Page("https://example.com", "Manual", f"It is {answer}.")]
    openai.reply = lambda messages, tools: answer if answer in str(messages) else "no idea"
    sweep = evalcore.run([*questions([{"question": "Which?", "answer": answer}]), *QUICK, "vendor=exa"])
    assert sweep.trials.score.tolist() == [1]


def test_an_unrelated_password_is_left_in_replies_and_taken_out_of_errors():
    os.environ |= {"DB_PASSWORD": "correct horse", "CI_TOKEN": "ghp_0123456789abcdefghij"}
    load_env()
    text = "correct horse, ghp_0123456789abcdefghij, https://me:pw@example.com/a@b"
    assert redact(text) == "correct horse, [key], https://me:pw@example.com/a@b"
    assert redact_message(text) == "[key], [key], https://example.com/a@b"
