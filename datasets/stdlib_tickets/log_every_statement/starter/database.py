import logging
import sqlite3

log = logging.getLogger(__name__)


def connect(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path)
    return connection
