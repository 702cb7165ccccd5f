/* Added to numpy, for tofile and fromfile. They would duplicate a Python file's descriptor, which WASI cannot do. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static inline ssize_t
read_borrowed(void *descriptor, char *bytes, size_t count)
{
    return read((intptr_t)descriptor, bytes, count);
}

static inline ssize_t
write_borrowed(void *descriptor, const char *bytes, size_t count)
{
    /* The C library takes a short write for a failure, and WASI makes them routinely. */
    size_t done = 0;
    while (done < count) {
        ssize_t written = write((intptr_t)descriptor, bytes + done, count - done);
        if (written <= 0) {
            return -1;
        }
        done += written;
    }
    return done;
}

static inline int
seek_borrowed(void *descriptor, off_t *offset, int whence)
{
    *offset = lseek((intptr_t)descriptor, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

/* A stream on the descriptor, which stays open when the stream is closed. */
static inline FILE *
borrow_file(int descriptor, const char *mode)
{
    cookie_io_functions_t functions = {read_borrowed, write_borrowed, seek_borrowed, NULL};
    return fopencookie((void *)(intptr_t)descriptor, mode, functions);
}
