/* The entry point of each extension module; INIT names its PyInit function.
 * An exported __wasm_call_ctors would run before Python starts, and some constructors call Python. */
#define QUOTE(name) #name
#define EXPORT_AS(name) __attribute__((export_name(QUOTE(name))))

void __wasm_call_ctors(void);
void *INIT(void);

EXPORT_AS(INIT) void *toolcrib_start_module(void) {
    static int constructed;
    if (!constructed) {
        constructed = 1;
        __wasm_call_ctors();
    }
    return INIT();
}
