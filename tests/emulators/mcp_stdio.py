"""An MCP server on standard streams, which relays each message to the emulator at the URL it is given.

The emulator's reply may be an order instead: `die`, `die slowly`, `hang up` or `freeze`.
"""

import json
import os
import signal
import sys
import threading
import time
from http.client import HTTPConnection

API_KEY = next((value for name, value in os.environ.items() if name.endswith("_API_KEY")), "")


def die(after_s=0.0):
    time.sleep(after_s)
    print(f"Crashed while using {API_KEY}", file=sys.stderr, flush=True)
    os._exit(3)


def hang_up(die_after_s):
    # Started first, or the program could end in good order as soon as the client hangs up too.
    threading.Thread(target=die, args=[die_after_s], daemon=False).start()
    os.close(sys.stdout.fileno())


def relay(line):
    connection = HTTPConnection(sys.argv[1].removeprefix("http://"))
    headers = {"Authorization": f"Bearer {API_KEY}", "Content-Type": "application/json"}
    connection.request("POST", "/", line, headers | {"Pid": os.getpid(), "Env": json.dumps([*os.environ])})
    reply = connection.getresponse().read()
    if reply == b"die":
        die()
    elif reply == b"die slowly":
        hang_up(die_after_s=0.3)
    elif reply == b"hang up":
        hang_up(die_after_s=60)
    elif reply == b"freeze":
        os.kill(os.getpid(), signal.SIGSTOP)
    elif reply:
        sys.stdout.buffer.write(reply + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    print(f"Starting with {API_KEY}", flush=True)  # stray output, which is not a message
    for line in sys.stdin.buffer:
        threading.Thread(target=relay, args=[line], daemon=True).start()
