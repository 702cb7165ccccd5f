"""The licences of everything that the science build adds to the python component."""

from build import BuildError, format_licences, wheel_licences

from .workspace import Workspace

# Globs within each source archive.
UPSTREAM = {
    "contourpy": ["LICENSE"],
    "freetype-sys": ["freetype2/LICENSE.TXT", "freetype2/docs/FTL.TXT"],
    "kiwisolver": ["LICENSE"],
    "libxmljs2": ["vendor/libxml/Copyright"],
    "libxslt": ["deps/libxslt/Copyright"],
    "libz-sys": ["src/zlib/LICENSE"],
    "lxml": ["LICENSE.txt", "LICENSES.txt"],
    "matplotlib": ["LICENSE/*", "lib/matplotlib/mpl-data/fonts/ttf/LICENSE*", "extern/agg24-svn/src/copying"],
    "numpy": ["LICENSE.txt", "numpy/**/LICENSE*"],
    "pandas": ["LICENSE", "LICENSES/*", "subprojects/fast_float-*/LICENSE-MIT"],
    "pillow": ["LICENSE"],
    "qhull-sys": ["qhull/COPYING.txt"],
}

# The parts of the toolchain that are linked into the modules.
TOOLCHAIN = {"libc++": "ziglang/lib/libcxx/LICENSE.TXT", "zig's compiler runtime": "ziglang/LICENSE"}


def collect(work: Workspace) -> bytes:
    headers = (wheel for name in ("cppy", "pybind11") for wheel in work.tools.glob(f"{name}-*.dist-info"))
    notices = wheel_licences([*work.root.glob("pure/*.dist-info"), *headers])
    notices.append(("the font Bitstream Vera", [work.root / "pure/reportlab/fonts/bitstream-vera-license.txt"]))
    notices += [(name, [work.tools / path]) for name, path in TOOLCHAIN.items()]
    for package, patterns in UPSTREAM.items():
        found = [sorted(work.source(package).glob(pattern)) for pattern in patterns]
        if not all(found):
            raise BuildError(f"{package} has no {patterns[found.index([])]}")
        notices.append((package.removesuffix("-sys"), [file for files in found for file in files if file.is_file()]))
    return format_licences(notices)
