// A Unix socket on which callers send one message that starts with a secret. Never blocks.
#ifndef TICKPROF_OS_LISTENER_H
#define TICKPROF_OS_LISTENER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct call {
    int connection; // Open while the handler runs.
    struct ucred peer;
    const void *message; // What follows the secret; aligned.
    size_t size;
    int descriptor; // That came with it, or -1. Take it by setting -1.
};

typedef void call_handler(void *context, struct call *call);

struct listener_options {
    const char *name; // In the abstract namespace.
    bool is_file_too; // Then listener_free removes the file.
    int backlog;
    const uint64_t *secret; // Two words.
    call_handler *handle;
    void *context;
};

struct listener;

// Where sockets are forbidden it hears nobody. Briefly changes the umask.
struct listener *listener_create(const struct listener_options *options);
void listener_free(struct listener *listener);

// Readable when listener_serve has work. May be -1.
int listener_descriptor(const struct listener *listener);

// Sends one byte, and a copy of the descriptor with it.
void listener_send_descriptor(int connection, int descriptor);

// Deals with one caller. False if none was waiting, or no descriptor is free for it.
bool listener_serve(struct listener *listener);

#endif
