// Serves 2,000 requests, each on a thread of its own that allocates 16,000 bytes.
#include <pthread.h>
#include <stdlib.h>

static void *volatile block;

static void *serve(void *unused) {
    for (int count = 0; count < 2; count++) free(block = malloc(8000));
    return unused;
}

int main(void) {
    for (int count = 0; count < 2000; count++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, NULL) || pthread_join(thread, NULL)) return 1;
    }
}
