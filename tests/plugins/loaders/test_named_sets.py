import base64
import hashlib
import json
from pathlib import Path

import pytest

from evalcore.config.presets import Presets
from tests.emulators.server import DROP, Emulator, Raw

CSV = b"metadata,problem,answer\n\"{'topic': 'Art', 'urls': ['https://example.com/a']}\",Who?,Ann\n"
PUBLISHED = [
    ("simpleqa", "simpleqa/simple_qa_test_set.csv", 4326, 100),
    ("simpleqa_verified", "simpleqa-verified/simpleqa_verified.csv", 1000, 100),
    ("browsecomp", "browsecomp/browse_comp_test_set.csv", 1266, 100),
    ("sealqa", "sealqa/sealqa_seal0.parquet", 111, 111),
    ("sealqa_hard", "sealqa/sealqa_seal_hard.parquet", 254, 100),
    ("freshqa", "freshqa/freshqa_test_set.csv", 500, 100),
    ("document_relevance", "tavily-document-relevance/document_relevance_dynamic_test_set.json", 1000, 100),
    ("webcode_rag", "exa-webcode/code_rag.jsonl", 307, 100),
    ("xquad", "xquad/xquad.en.json", 1190, 100),
    ("deepsearchqa", "deepsearchqa/DSQA-full.csv", 900, 100),
    ("frames", "frames/test.tsv", 824, 100),
    ("file", "exa-webcode/code_highlights.jsonl", 250, None),
]


class Publisher(Emulator):
    def __init__(self):
        super().__init__()
        self.reply = Raw(200, CSV)

    def handle(self, request):
        return Raw(302, "", {"Location": "/stored"}) if request.path != "/stored" else self.reply


@pytest.fixture
def publisher(serve):
    server = serve(Publisher())
    pinned = f"dataset.sha256={hashlib.sha256(CSV).hexdigest()}"
    server.command = ["tasks", "dataset=simpleqa", f"dataset.url={server.url}/set.csv", pinned]
    return server


def cached_files():
    return [path for path in Path(".cache").rglob("*") if path.is_file()]


def tasks(result):
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.out.split("\n") if line]


@pytest.mark.parametrize(("name", "path", "rows", "sample"), PUBLISHED)
def test_a_public_file_loads_whole(cli, public_data, name, path, rows, sample):
    loaded = tasks(cli("tasks", f"dataset={name}", f"dataset.path={public_data / path}", "limit=null"))
    assert (len(loaded), sum(bool(task["gold"]) for task in loaded)) == (rows, rows)
    preset = Presets().preset("dataset", name)
    assert preset.get("sample", rows) == (sample or rows)
    assert preset.get("sha256") in (None, hashlib.sha256((public_data / path).read_bytes()).hexdigest())


def test_a_set_is_downloaded_once(cli, publisher):
    first = cli(*publisher.command)
    (task,) = tasks(first)
    assert (task["metadata"], task["urls"]) == ({"topic": "Art"}, ["https://example.com/a"])
    assert "Downloading set.csv" in first.err
    publisher.requests.clear()
    assert (cli(*publisher.command).out, publisher.requests) == (first.out, [])


def test_a_damaged_copy_in_the_cache_is_replaced(cli, publisher):
    cli(*publisher.command)
    (copy,) = cached_files()
    copy.write_bytes(CSV.replace(b"Ann", b"Bob"))
    assert tasks(cli(*publisher.command))[0]["gold"] == ["Ann"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Raw(200, CSV[:-2]), "does not match the known hash"),
        (Raw(404), "HTTP 404"),
        (Raw(200, b"<html>", {"Content-Type": "text/html"}), "came back as a web page"),
        (DROP, "could not be downloaded"),
    ],
)
def test_a_failed_download_says_how_to_do_without_and_caches_nothing(cli, publisher, reply, cause):
    publisher.reply = reply
    result = cli(*publisher.command)
    assert (result.code, cached_files()) == (2, [])
    for said in (cause, f"{publisher.url}/set.csv", "dataset.path=FILE"):
        assert said in result.err


def test_a_cache_that_cannot_be_written_is_named(cli, publisher, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("EVALCORE_CACHE", "file")
    assert "Set EVALCORE_CACHE" in cli(*publisher.command).err


def test_a_copy_of_ones_own_is_not_checksummed(cli, publisher):
    Path("part.csv").write_bytes(CSV.replace(b"Ann", b"Bob"))
    assert tasks(cli(*publisher.command, "dataset.path=part.csv"))[0]["gold"] == ["Bob"]
    assert not publisher.requests


@pytest.mark.parametrize(("name", "said"), [("file", "Add dataset.path"), ("freshqa", "freshllms/freshqa")])
def test_a_set_with_no_address_asks_for_a_path(cli, name, said):
    result = cli("tasks", f"dataset={name}")
    assert (result.code, said in result.err) == (2, True)


def test_browsecomp_is_decrypted(cli):
    def encrypt(text):
        key = hashlib.sha256(b"tweet").digest() * 2
        return base64.b64encode(bytes(a ^ b for a, b in zip(text.encode(), key, strict=False))).decode()

    question = "Which café has a name longer than the key?"
    Path("b.csv").write_text(f"problem,answer,canary\n{encrypt(question)},{encrypt('007')},tweet\n")
    (task,) = tasks(cli("tasks", "dataset=browsecomp", "dataset.path=b.csv"))
    assert (task["question"], task["gold"], task["metadata"]) == (question, ["007"], {})
    Path("b.csv").write_text("problem,answer,canary\nPlain text?,yes,tweet\n")
    assert "row 2 cannot be decrypted" in cli("tasks", "dataset=browsecomp", "dataset.path=b.csv").err


def is_marked(dataset, text):
    return any(marker in text.lower() for marker in Presets().preset("dataset", dataset).get("markers", []))


def test_no_marker_is_on_an_ordinary_page():
    ordinary = """
        The model leads on SimpleQA, BrowseComp, FreshQA, SealQA, XQuAD, FRAMES and DeepSearchQA.
        See https://github.com/openai/simple-evals and https://rajpurkar.github.io/SQuAD-explorer/.
        https://example.com/BrowseCompanies https://example.com/simple-qa-bot https://example.com/xquadrant
        from chains import simple_qa  # a video frames benchmark, as in exa-labs/benchmarks
    """
    assert [name for name, *_ in PUBLISHED if is_marked(name, ordinary)] == []


@pytest.mark.parametrize("name", [name for name, *_ in PUBLISHED if name not in ("file", "freshqa")])
def test_a_sets_own_address_is_marked(name):
    assert is_marked(name, Presets().preset("dataset", name)["url"])
