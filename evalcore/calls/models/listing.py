"""What litellm's list of models says of one model."""

from datetime import date
from typing import Any

from evalcore.calls.models import litellm_internals
from evalcore.contracts.model import Model

_NOTICE_DAYS = 90


def listed(model: Model) -> dict[str, Any]:
    """The entry under exactly this model's name, or an empty one. A similar name is never guessed at."""
    models = litellm_internals.price_list()
    bare_name = model.name.removeprefix(f"{model.provider}/")
    entry = models.get(model.name) or models.get(bare_name) or {}
    if "alias_of" in entry:
        return models.get(entry["alias_of"], {})
    return entry


def missing_list_warning(model: Model) -> str | None:
    if model.price or litellm_internals.price_list():
        return None
    return (
        f"The installed litellm has no price list that evalcore can read. The cost of '{model.name}' is "
        "unknown. Set the model's `price`, or install litellm 1.114."
    )


def retirement_warning(model: Model, today: date) -> str | None:
    entry = listed(model)
    try:
        last_day = date.fromisoformat(entry.get("deprecation_date") or "")
    except ValueError:
        return None
    if (last_day - today).days > _NOTICE_DAYS:
        return None
    if last_day < today:
        warning = f"The model '{model.name}' retired on {last_day}, by litellm's list, so its calls may fail."
    else:
        warning = (
            f"The model '{model.name}' retires on {last_day}, by litellm's list. "
            "After that, this sweep cannot be resumed or extended with it."
        )
    if successor := entry.get("successor_model"):
        warning += f" Its successor is {successor}."
    return warning
