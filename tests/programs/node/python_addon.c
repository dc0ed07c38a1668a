// An addon with Python in it. The first load starts the interpreter, and each later one keeps it busy.
void Py_Initialize(void);
int Py_IsInitialized(void), PyRun_SimpleString(const char *source);

static const char script[] = "import time\n"
                             "def embedded():\n"
                             "    end = time.thread_time() + 0.2\n"
                             "    while time.thread_time() < end:\n"
                             "        until = time.monotonic() + end - time.thread_time()\n"
                             "        while time.monotonic() < until: sum(range(9999))\n"
                             "embedded()\n";

void *napi_register_module_v1(void *environment, void *exports) {
    (void)environment;
    if (Py_IsInitialized())
        PyRun_SimpleString(script);
    else
        Py_Initialize();
    return exports;
}
