"""The C++ runtime and `longjmp`, as an archive for every module. componentize-py's own C++ runtime cannot throw."""

from pathlib import Path

from .ninja import Project
from .workspace import Workspace

# Those of libc++'s sources that the libraries use.
LIBCXX = """
    algorithm call_once charconv chrono condition_variable condition_variable_destructor error_category exception
    functional future hash ios ios.instantiations iostream locale memory mutex mutex_destructor new_handler new_helpers
    optional ostream stdexcept string system_error thread typeinfo variant vector verbose_abort
"""
UNUSED_LIBCXXABI = {"cxa_noexception", "cxa_thread_atexit"}


def build(work: Workspace) -> Path:
    """Also builds the module that holds the floating-point flags, and returns its file."""
    lib, project = work.zig / "lib", Project(work, "runtime")
    flags = ["-std=c++23", f"-I{lib}/libcxx/src", f"-I{lib}/libcxx/libc", f"-I{lib}/libunwind/include"]
    flags += ["-D_LIBCPP_BUILDING_LIBRARY", "-DLIBCXX_BUILDING_LIBCXXABI", "-DLIBC_NAMESPACE=__llvm_libc_common_utils"]
    sources = [*(lib / f"libcxx/src/{name}.cpp" for name in LIBCXX.split()), *lib.glob("libcxx/src/ryu/*.cpp")]
    objects = project.objects("libcxx", sources, flags)

    sources = [file for file in lib.glob("libcxxabi/src/*.cpp") if file.stem not in UNUSED_LIBCXXABI]
    flags += ["-D_LIBCXXABI_BUILDING_LIBRARY", "-D_LIBCXXABI_HAS_NO_THREADS", "-DLIBCXXABI_SILENT_TERMINATE"]
    objects += project.objects("libcxxabi", sources, flags)

    sources = [lib / "libunwind/src/Unwind-wasm.c", lib / "libc/wasi/libc-top-half/musl/src/setjmp/wasm32/rt.c"]
    sources.append(work.sysroot / "support/thread_exit.c")
    flags = ["-fwasm-exceptions", "-D__WASM_EXCEPTIONS__", "-D_LIBUNWIND_HIDE_SYMBOLS", f"-I{lib}/libunwind/include"]
    runtime = project.archive("runtime", objects + project.objects("unwind", sources, flags))
    project.module("_float_flags", [*project.objects("flags", [work.sysroot / "support/float_flags.c"], []), runtime])
    project.build()
    return next(iter(project.modules.values()))
