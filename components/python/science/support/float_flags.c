/* The floating-point exception flags that all modules share. See fenv.h. */
__attribute__((visibility("default"))) int toolcrib_float_flags;

/* It is linked as an extension module so that componentize-py finds it, and is never imported. */
void *PyInit__float_flags(void) { return 0; }
