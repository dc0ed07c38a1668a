// A forked child touches 24 MB after its first thread has exited, and prints its resident bytes. It is killed
// once the file "done" exists.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *hold(void *first_thread) {
    pthread_join(*(pthread_t *)first_thread, NULL);
    long pages = 0;
    FILE *statm = fopen("/proc/thread-self/statm", "r");
    if (mmap(NULL, 24 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
            MAP_FAILED ||
        fscanf(statm, "%*s %ld", &pages) != 1)
        _exit(1);
    dprintf(STDOUT_FILENO, "%ld\n", pages * sysconf(_SC_PAGESIZE));
    while (access("done", F_OK) != 0) usleep(10000);
    raise(SIGKILL);
    return NULL;
}

int main(void) {
    static pthread_t first, second;
    int status;
    if (fork()) return wait(&status) < 0 || !WIFSIGNALED(status);
    first = pthread_self();
    pthread_create(&second, NULL, hold, &first);
    pthread_exit(NULL);
}
