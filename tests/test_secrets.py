import json
import os
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from evalcore.secrets import Secrets, is_secret, load_env, read_api_key, redact, redact_message
from tests.emulators.vendor import Page
from tests.scenarios import QUICK


@pytest.mark.parametrize(
    ("template", "encoding"),
    [
        ("EXA_API_KEY={}\r\n", "utf-8-sig"),
        ("EXA_API_KEY={}\r\n", "utf-16"),
        ("# clé\nexport EXA_API_KEY='{}'  # mine\n", "cp1252"),
        ('EXA_API_KEY = "{}"', "utf-8"),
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


@given(st.text("abcXYZ019-_/+=", min_size=12, max_size=40), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_key_is_read_from_an_env_file_as_it_was_written(key, encoding):
    os.environ.pop("SOME_VARIABLE", None)
    Path(".env").write_text(f"SOME_VARIABLE={key}\n", encoding)
    load_env()
    assert os.environ["SOME_VARIABLE"] == key


@pytest.mark.parametrize(
    "name",
    [
        "PINECONE_API_KEY",
        "AWS_SECRET_ACCESS_KEY",
        "AZURE_OPENAI_NEXTGEN_DEPLOYMENT_KEY",
        "MY_TOKEN",
        "PGPASSWORD",
        "env.client_secret",
        "exaApiKey",
        "X-Subscription-Key",
        "Authorization",
        "--api-key",
        "azure_ad_token",
    ],
)
def test_a_credential_is_known_by_its_name(name):
    assert is_secret(name, "swordfish")


@pytest.mark.parametrize(
    "config",
    [
        {"max_tokens": 1_000_000, "page_token": "CAUQAA0123456789abcdefgh", "sort_key": "published_2024"},
        {"api_key_env": "AZURE_OPENAI_2_DEPLOYMENT_KEY", "answer_key": "reference", "SORT_KEY": "created_at"},
        {"Authorization": "Bearer $key", "url": "https://a.example/?apiKey=$key&to=me@b.example"},
        {"run": 'A_TOKEN=$B_TOKEN C_TOKEN="$(cat t)" agent --max-tokens 100000 --token-file token.txt'},
        {"criteria": "The key: brevity. Password: case-sensitive.", "USE_TOKEN": "always", "A_KEY": "false"},
    ],
)
def test_ordinary_options_are_not_mistaken(config):
    assert Secrets(config).hide(config) == config


@pytest.mark.parametrize(
    "template",
    [
        "MY_TOKEN={} agent",
        "A=b MY_TOKEN='{}' OTHER_KEY=\"{}\" agent",
        "solver.run=MY_TOKEN={}; agent",
        "agent --fast --api-key {} --token={}",
        "curl -H 'Authorization: Bearer {}' host",
        '{{"api_key": "{}", "page": 1}}',
        "https://host/?q=a&access_token={}&n=1",
    ],
)
@given(st.from_regex(r"[a-z]\d[a-zA-Z0-9_/+-]{4,30}", fullmatch=True).map(lambda text: f"Zq{text}"))
def test_a_secret_within_text_is_hidden_and_nothing_else(template, secret):
    text = template.format(secret, secret)
    hidden = template.format("[key]", "[key]")
    assert Secrets().hide(text) == Secrets().hide(hidden) == hidden


def test_a_secret_is_found_in_a_list_of_words_and_in_a_number():
    config = {"command": ["server", "--token", "--quiet", "--api-key", "a1b2c3"], "DB_PASSWORD": 902114}
    hidden = {"command": ["server", "--token", "--quiet", "--api-key", "[key]"], "DB_PASSWORD": "[key]"}
    assert Secrets().hide(config) == hidden


def test_a_placeholder_key_does_not_corrupt_text():
    os.environ["SOME_VARIABLE"] = "anything"
    assert redact(read_api_key(["SOME_VARIABLE"])) == "anything"


@pytest.mark.parametrize(
    ("variable", "answer"),
    [
        ("DB_PASSWORD", "administrator"),
        ("DEPLOY_TOKEN", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"),
        ("OPENAI_API_KEY", "no-key-required"),
        ("SIGNING_KEY", "e3b0c44298fc1c149afbf4c8996fb924"),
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
