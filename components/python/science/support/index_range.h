/* Added to numpy. Integers are 64 bits by default here, but an index is 32, and must not wrap on the way. */
#pragma once

/* Returns -1, with IndexError set, unless every value in an array of integers fits an index. */
static inline int
check_index_range(PyArrayObject *integers)
{
    if (PyArray_CanCastSafely(PyArray_TYPE(integers), NPY_INTP)) {
        return 0;
    }
    PyArrayObject *wide = (PyArrayObject *)PyArray_FromArray(
            integers, PyArray_DescrFromType(NPY_INT64),
            NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSUREARRAY);
    if (wide == NULL) {
        return -1;
    }
    const npy_int64 *value = PyArray_DATA(wide), *end = value + PyArray_SIZE(wide);
    while (value < end && *value == (npy_intp)*value) {
        value++;
    }
    if (value < end) {
        PyErr_Format(PyExc_IndexError, "index %lld is out of bounds for a 32-bit index", *value);
    }
    Py_DECREF(wide);
    return value < end ? -1 : 0;
}
