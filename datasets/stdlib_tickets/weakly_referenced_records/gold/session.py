import weakref
from dataclasses import dataclass


# source: https://pydoc.invalid/dataclasses.dataclass
@dataclass(slots=True, weakref_slot=True)
class Session:
    user: str


OPEN: weakref.WeakValueDictionary[str, Session] = weakref.WeakValueDictionary()
