// Linked to libjvm.so: creates a JVM with the option in its first argument, and runs Shapes.work in it.
#include <jni.h>
#include <time.h>

int main(int count, char **arguments) {
    JavaVM *machine;
    JNIEnv *java;
    JavaVMInitArgs setup = {JNI_VERSION_1_8, count > 1, &(JavaVMOption){arguments[1], NULL}, JNI_FALSE};
    if (JNI_CreateJavaVM(&machine, (void **)&java, &setup) != JNI_OK) return 1;
    jclass class = (*java)->FindClass(java, "Shapes");
    if (!class) return 2;

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    jlong end = now.tv_sec * 1000000000 + now.tv_nsec + 400000000;
    (*java)->CallStaticVoidMethod(java, class, (*java)->GetStaticMethodID(java, class, "work", "(J)V"), end);
    return (*machine)->DestroyJavaVM(machine);
}
