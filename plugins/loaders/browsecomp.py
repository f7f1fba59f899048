"""BrowseComp (Wei et al. 2025, arXiv:2504.12516), which is published encrypted to keep it off the web."""

from base64 import b64decode
from hashlib import sha256
from itertools import cycle

from evalcore import Refusal, Table

from .file import File


class BrowseComp(File):
    private: bool = True

    def read(self) -> Table:
        table = super().read()
        canary = table.require("canary")
        encrypted = [table.require("problem"), table.require("answer")]
        records = []
        for row in table.rows:
            cells = dict(row.cells)
            try:
                secret = sha256(cells.pop(canary).encode()).digest()
                cells |= {column: _decrypt(cells[column], secret) for column in encrypted}
            except (KeyError, ValueError, TypeError, AttributeError):
                raise Refusal(
                    f"{table.where(row)} cannot be decrypted. Use BrowseComp's file as it is published, "
                    "or read plain text with dataset=file."
                ) from None
            records.append((row.place, cells))
        return Table.placed(records, table.source)


def _decrypt(text: str, secret: bytes) -> str:
    encrypted = b64decode(text, validate=True)
    return bytes(byte ^ mask for byte, mask in zip(encrypted, cycle(secret))).decode()
