/* The listening socket. */
#pragma once

/* Listens on HOST:PORT or [HOST]:PORT, without blocking. Exits with a message if it cannot. */
int listener_open(const char *address);
int listener_port(int descriptor);
