"""One question to the model, with no tools."""

from evalcore import Episode


async def ask(episode: Episode, system: str, user: str) -> str:
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    reply = await episode.chat(messages)
    return str(reply.get("content") or "")
