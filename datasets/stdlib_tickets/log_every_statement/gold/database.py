import logging
import sqlite3

log = logging.getLogger(__name__)


def connect(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path)
    # source: https://pydoc.invalid/sqlite3.Connection.set_trace_callback
    connection.set_trace_callback(log.debug)
    return connection
