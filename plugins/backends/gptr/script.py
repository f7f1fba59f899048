"""One job for GPT Researcher, run by its own Python in a folder that holds job.json and config.json."""

import asyncio
import json
import os
import sys
import threading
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
    pages = {page.get("url"): page for page in researcher.get_research_sources()}
    sources = [
        {"url": url, "title": pages.get(url, {}).get("title"), "text": pages.get(url, {}).get("raw_content")}
        for url in sorted(researcher.get_source_urls())
    ]
    if prompt and sources:
        answer = await researcher.write_report(custom_prompt=prompt)
    else:
        answer = "\n".join(map(str, context)) if isinstance(context, list) else context
    return {"answer": answer or "", "sources": sources}


def _read(name: str) -> Any:
    return json.loads(Path(name).read_text(encoding="utf-8"))


def _end_with_parent() -> None:
    """Standard input closes even if evalcore is killed outright. An orphan would go on spending."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    job = _read("job.json")
    if job["question"] is None:
        check()
    else:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        result = json.dumps(asyncio.run(research(**job)))
        Path("result.json").write_text(result, encoding="utf-8")
