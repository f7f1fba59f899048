import json
import logging
import os

import pytest

from evalcore import Backend, Hit, Reply
from evalcore.testing import check_backend
from tests.emulators.market import EMULATORS, ask, emulator_for, vendor
from tests.emulators.vendor import PAGES

SAMPLE = {"results": [{"url": "https://example.com/a", "text": "Text."}]}


@pytest.mark.parametrize("name", [*EMULATORS, "brave_web"])
def test_every_built_in_http_backend_conforms(name, serve):
    backend = vendor(name)
    emulator = serve(emulator_for(backend))
    texts = {"search": "widget", "fetch": PAGES[0].url, "answer": "How many?"}
    samples = {kind: json.loads(ask(backend, kind, texts[kind]).raw) for kind in backend.abilities()}

    check_backend(backend, **samples)

    assert len(emulator.requests) == len(samples)  # the user's own address and key were left alone
    assert emulator.env().items() <= os.environ.items()


class Sound(Backend):
    api_key_env: tuple[str, ...] = ("SOUND_API_KEY",)

    async def search(self, query, count, http):
        return self.read(await http.post("/search", {"q": self.written(query)}))

    def written(self, query):
        return query

    def read(self, data):
        return Reply(hits=[Hit(**row) for row in data["results"]])


async def swallow(self, query, count, http):
    try:
        return await Sound.search(self, query, count, http)
    except Exception:
        return Reply()


async def splice(self, query, count, http):
    return self.read(await http.get(f"/search?q={query}", {}))


async def send_nothing(self, query, count, http):
    return self.read(SAMPLE)


def log_key(self, query):
    logging.getLogger("acme").warning("using %s", os.environ["SOUND_API_KEY"])
    return query


def sign_urls(self, data):
    return Reply(
        hits=[Hit(url=row["url"] + os.environ["SOUND_API_KEY"], text="x") for row in data["results"]]
    )


@pytest.mark.parametrize(
    ("method", "flaw", "told"),
    [
        ("search", swallow, "half a reply in a 200 should fail as Fault.VENDOR, but gave no hits"),
        ("search", splice, "was not sent as it is"),
        ("search", send_nothing, "no request came"),
        ("read", lambda self, data: Reply(hits=data.get("results", [])), "other JSON in a 200"),
        ("read", lambda self, data: Reply(hits=[Hit(url=data["results"][0]["url"])]), "hits without text"),
        ("read", lambda self, data: Reply(hits=[data["results"][0]]), "the no_hits reply gave Fault.VENDOR"),
        ("read", sign_urls, "puts its key in what is recorded"),
        ("written", log_key, "prints or logs its key"),
        ("headers", lambda self, key: {}, "the key was not sent"),
        ("fault", lambda self, response: None, "HTTP 429 should be Fault.RATE"),
        ("answer", swallow, "answer: pass a sample reply"),
    ],
)
def test_a_flaw_is_named(method, flaw, told):
    flawed = type("Flawed", (Sound,), {method: flaw, "__module__": __name__})

    with pytest.raises(AssertionError, match=told):
        check_backend(flawed(), search=SAMPLE, no_hits={"results": []})


def test_a_sound_backend_passes():
    check_backend(Sound(), search=SAMPLE, no_hits={"results": []})
    assert "SOUND_API_KEY" not in os.environ
