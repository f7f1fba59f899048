import socket


def listen(port: int) -> socket.socket:
    # source: https://pydoc.invalid/socket.create_server
    return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
