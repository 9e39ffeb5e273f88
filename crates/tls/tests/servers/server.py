"""Answers the Nth request with the file response.N, and prints what it is asked.

Usage: server.py [CHAIN KEY VERSION]. With no arguments it speaks plain HTTP.
"""

import itertools
import pathlib
import socket
import ssl
import sys

# What a response may end with, to say what follows it.
KEEP_OPEN, CUT, ECHO = b"<keep open>", b"<cut>", b"<echo>"

context = None
if len(sys.argv) > 1:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1], sys.argv[2])
    context.minimum_version = context.maximum_version = ssl.TLSVersion[sys.argv[3]]
    context.set_alpn_protocols(["chat", "http/1.1"])
    context.sni_callback = lambda _, name, __: print("SNI", name)

responses = (pathlib.Path(f"response.{n}").read_bytes() for n in itertools.count())


def serve(client):
    reader = client.makefile("rb")
    while True:
        while line := reader.readline().strip():
            print(line.decode())
        response = next(responses)
        if response == ECHO:
            response = reader.read(int(reader.readline()))
        client.sendall(response.removesuffix(KEEP_OPEN).removesuffix(CUT))
        if not response.endswith(KEEP_OPEN):
            break
    if context and not response.endswith(CUT):
        client.unwrap()
        print("closed in order")
    client.shutdown(socket.SHUT_WR)


listener = socket.create_server(("127.0.0.1", 0))
print(f"ACCEPT 127.0.0.1:{listener.getsockname()[1]}")
while True:
    client, _ = listener.accept()
    try:
        if context:
            client = context.wrap_socket(client, server_side=True)
        serve(client)
    except OSError as error:
        print(error)
    client.close()
