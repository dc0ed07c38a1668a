// Serves 500 requests, each of which allocates 16,000 bytes: on a thread, or with an argument in a child.
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;

__attribute__((noinline)) static void *serve(void *unused) {
    for (int count = 0; count < 20; count++) free(block = malloc(800));
    return unused;
}

int main(int count, char **words) {
    for (int request = 0; request < 500; request++) {
        pthread_t thread;
        if (count == 1 && (pthread_create(&thread, NULL, serve, NULL) || pthread_join(thread, NULL)))
            return 1;
        if (count > 1 && !fork()) _exit(!serve(words));
        wait(NULL);
    }
}
