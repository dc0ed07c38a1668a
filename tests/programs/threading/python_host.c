// Runs Python, which is linked in, beside a thread that waits on a condition with its mutex behind it, as the
// GIL's has.
#include <pthread.h>
#include <time.h>

int Py_BytesMain(int count, char **arguments);

static struct {
    long before[4];
    pthread_cond_t condition;
    pthread_mutex_t mutex;
} alarm_clock = {{5000, 0, 1, 1}, PTHREAD_COND_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void *idle(void *unused) {
    pthread_mutex_lock(&alarm_clock.mutex);
    pthread_cond_timedwait(&alarm_clock.condition, &alarm_clock.mutex,
                           &(struct timespec){time(NULL) + 600, 0});
    return unused;
}

int main(int count, char **arguments) {
    pthread_t thread;
    return pthread_create(&thread, NULL, idle, NULL) || Py_BytesMain(count, arguments);
}
