import weakref
from dataclasses import dataclass


@dataclass(slots=True)
class Session:
    user: str


OPEN: weakref.WeakValueDictionary[str, Session] = weakref.WeakValueDictionary()
