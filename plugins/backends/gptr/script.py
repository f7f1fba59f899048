"""One job for GPT Researcher, run by its own Python in a folder that holds job.json and config.json."""

import asyncio
import json
import os
import signal
import sys
import threading
from importlib import metadata
from pathlib import Path
from typing import Any


def check() -> None:
    from gpt_researcher.actions.retriever import get_retriever

    # Left to itself, it would use Tavily in place of a name that it does not know.
    for name in str(_read("config.json").get("RETRIEVER", "tavily")).split(","):
        if get_retriever(name.strip()) is None:
            sys.exit(f"GPT Researcher has no retriever '{name.strip()}'. Change vendor.params.RETRIEVER.")


async def research(question: str, report_type: str, prompt: str | None) -> dict[str, Any]:
    from gpt_researcher import GPTResearcher

    researcher = GPTResearcher(
        query=question, report_type=report_type, config_path="config.json", verbose=False
    )
    context = await researcher.conduct_research()
    sources = _sources(researcher)
    if prompt and sources:
        answer = await researcher.write_report(custom_prompt=prompt)
    elif isinstance(context, list):
        answer = "\n".join(map(str, context))
    else:
        answer = context
    return {"answer": answer or "", "sources": sources, "version": _version()}


def _sources(researcher: Any) -> list[dict[str, Any]]:
    """Both lists are needed: 0.15.1 leaves out of its URLs any page whose text came with the search."""
    pages = researcher.get_research_sources()
    if not pages:  # its URLs include those that it failed to read
        return []
    sources = {url: {"url": url} for url in researcher.get_source_urls()}
    for page in pages:
        if not page.get("url"):
            continue
        source = sources.setdefault(page["url"], {"url": page["url"]})
        if page.get("raw_content"):  # a page can be listed again as a bare URL
            source["title"] = page.get("title")
            source["text"] = page["raw_content"]
    return [sources[url] for url in sorted(sources)]


def _version() -> str:
    try:
        return metadata.version("gpt-researcher")
    except metadata.PackageNotFoundError:  # it is on the path, but was not installed
        return "of an unknown version"


def _read(name: str) -> Any:
    return json.loads(Path(name).read_text(encoding="utf-8"))


def _end_with_parent() -> None:
    """Standard input closes even if evalcore is killed outright. An orphan would go on spending."""
    os.read(0, 1)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)  # with any browser that it started
    os._exit(1)


if __name__ == "__main__":
    job = _read("job.json")
    if job["question"] is None:
        check()
    else:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        result = json.dumps(asyncio.run(research(**job)))
        Path("result.json").write_text(result, encoding="utf-8")
