"""Fails any connection or name look-up beyond loopback, in the tests and in the processes they start."""

import ipaddress
import sys

attempts = []


def _is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _guard(event, args):
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    else:
        return
    if not _is_loopback(host):
        attempts.append(host)
        raise OSError(f"the tests may not reach {host}")


sys.addaudithook(_guard)
