import socket


def listen(port: int) -> socket.socket:
    return socket.create_server(("", port), family=socket.AF_INET6)
