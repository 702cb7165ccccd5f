/* The only thread never exits, so the destructors of thread_local objects never run. */
int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *module) { return 0; }
