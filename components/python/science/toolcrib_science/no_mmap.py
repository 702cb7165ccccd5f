"""Stands in for `mmap`, which WASI lacks, in the libraries that import it to recognise its objects."""


class mmap:
    """No object is one."""
