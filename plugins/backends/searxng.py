"""SearXNG: a metasearch instance that you run yourself."""

from typing import Any

from evalcore import Backend, CallError, Fault, FilterField, FilterFields, Hit, Http, Refusal, Reply

from .shared.fields import comma_joined, first_set

_OTHER_TOOLS_VARIABLES = ("SEARXNG_API_BASE", "SEARX_URL")
# Its time ranges are whole days, weeks, months or years, and only some of its engines obey `site:`.
_FILTERS = FilterFields(language=FilterField(field="language", replaces="en"))


class Searxng(Backend):
    filter_fields: FilterFields = _FILTERS

    def chosen_url(self) -> str | None:
        return super().chosen_url() or first_set(*_OTHER_TOOLS_VARIABLES)

    def open(self) -> None:
        if not self.chosen_url():
            raise Refusal("SearXNG has no public host. Set SEARXNG_BASE_URL to your instance's address.")

    async def search(self, query: str, count: int, http: Http) -> Reply:
        fields = self.request(q=query, format="json")  # there is no field for the count
        try:
            data = await http.get("/search", comma_joined(fields))
        except CallError as error:
            if error.fault is not Fault.ACCESS:
                raise
            advice = "Check the address, and add json to search.formats in the instance's settings.yml."
            raise CallError(Fault.ACCESS, f"{advice} It answered: {error}") from error
        rows = data["results"]
        engines_down = data.get("unresponsive_engines") or []
        if not rows and engines_down:
            raise CallError(Fault.VENDOR, f"no hits, and engines are down: {engines_down}")
        hits = [_hit(row) for row in rows]
        return Reply(hits=hits, warnings=tuple(_engine_warning(entry) for entry in engines_down))


def _hit(row: Any) -> Hit:
    return Hit(
        url=row.get("url"),
        title=row.get("title"),
        text=row.get("content"),
        published=row.get("publishedDate"),
    )


def _engine_warning(entry: object) -> str:
    """An entry is an engine's name and a reason. The reason is left out, as its wording varies."""
    name = entry[0] if isinstance(entry, list) and entry else entry
    return f"The engine {name} did not respond, so its hits are missing."
