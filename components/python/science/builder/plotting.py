"""Compiles matplotlib and what it needs. Their own builds would fetch libraries, so the files are listed here."""

from pathlib import Path

from . import sources
from .ninja import Project, files
from .workspace import Workspace

ZLIB = "adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil"

FREETYPE = """
    autofit/autofit base/ftbase base/ftbbox base/ftbdf base/ftbitmap base/ftdebug base/ftglyph base/ftinit base/ftmm
    base/ftsystem base/fttype1 bdf/bdf cff/cff cid/type1cid gzip/ftgzip lzw/ftlzw pcf/pcf pfr/pfr psaux/psaux
    pshinter/pshinter psnames/psnames raster/raster sdf/sdf sfnt/sfnt smooth/smooth svg/svg truetype/truetype
    type1/type1 type42/type42 winfonts/winfnt
"""

AGG = "bezier_arc curves image_filters trans_affine vcgen_contour vcgen_dash vcgen_stroke vpgen_segmentator"

MATPLOTLIB = {
    "matplotlib._c_internal_utils": "_c_internal_utils",
    "matplotlib._image": "_image_wrapper py_converters",
    "matplotlib._path": "_path_wrapper",
    "matplotlib._qhull": "_qhull_wrapper",
    "matplotlib._tri": "tri/_tri tri/_tri_wrapper",
    "matplotlib.backends._backend_agg": "_backend_agg _backend_agg_wrapper",
    "matplotlib.ft2font": "ft2font ft2font_wrapper",
}

PILLOW = "_imaging decode display encode map outline path"

# Where each source archive keeps its Python.
PYTHON_FOLDERS = {
    "contourpy": ("contourpy", "lib/contourpy"),
    "kiwisolver": ("kiwisolver", "py/kiwisolver"),
    "matplotlib": ("matplotlib", "lib/matplotlib"),
    "mpl_toolkits": ("matplotlib", "lib/mpl_toolkits"),
    "pylab.py": ("matplotlib", "lib/pylab.py"),
    "PIL": ("pillow", "src/PIL"),
}


def build(work: Workspace) -> dict[str, Path]:
    """Returns the files and folders of the packages, by their paths among installed packages."""
    project = Project(work, "plotting")
    _pillow(work, project)
    _kiwisolver(work, project)
    _contourpy(work, project)
    _matplotlib(work, project)
    project.build()
    version = work.objects("plotting") / "_version.py"
    version.write_text(f"version = {sources.version('matplotlib')!r}\n")
    # `Library` serves no namespace packages.
    empty = version.with_name("__init__.py")
    empty.touch()
    python = {path: work.source(package) / folder for path, (package, folder) in PYTHON_FOLDERS.items()}
    return python | project.modules | {"matplotlib/_version.py": version, "mpl_toolkits/__init__.py": empty}


def _pybind11_flags(work: Workspace, module: str) -> list[str]:
    # Modules of one compiler type share their exception translators, but an exception cannot leave its module.
    return ["-std=c++17", f"-I{work.tools}/pybind11/include", f'-DPYBIND11_COMPILER_TYPE="{module}"']


def _pillow(work: Workspace, project: Project) -> None:
    zlib, pillow = work.source("libz-sys") / "src/zlib", work.source("pillow") / "src"
    flags = [f"-I{zlib}", f"-I{pillow}/libImaging", "-DHAVE_LIBZ", f'-DPILLOW_VERSION="{sources.version("pillow")}"']
    objects = project.objects("pillow", [*files(pillow, "{}.c", PILLOW), *pillow.glob("libImaging/*.c")], flags)
    project.module("PIL._imaging", objects + project.objects("zlib", files(zlib, "{}.c", ZLIB), []))


def _kiwisolver(work: Workspace, project: Project) -> None:
    folder = work.source("kiwisolver")
    flags = ["-std=c++17", f"-I{folder}", f"-I{work.tools}/cppy/include"]
    project.module("kiwisolver._cext", project.objects("kiwisolver", folder.glob("py/src/*.cpp"), flags))


def _contourpy(work: Workspace, project: Project) -> None:
    flags = [*_pybind11_flags(work, "contourpy"), f"-DCONTOURPY_VERSION={sources.version('contourpy')}"]
    objects = project.objects("contourpy", work.source("contourpy").glob("src/*.cpp"), flags)
    project.module("contourpy._contourpy", objects)


def _matplotlib(work: Workspace, project: Project) -> None:
    freetype, qhull = work.source("freetype-sys") / "freetype2", work.source("qhull-sys") / "qhull/src"
    agg = work.source("matplotlib") / "extern/agg24-svn"
    headers = [f"-I{freetype}/include", f"-I{qhull}", f"-I{agg}/include"]
    libraries = {
        "agg": (files(agg, "src/agg_{}.cpp", AGG), []),
        "freetype": (files(freetype, "src/{}.c", FREETYPE), ["-DFT2_BUILD_LIBRARY"]),
        "qhull": (list(qhull.glob("libqhull_r/*.c")), []),
    }
    archives = [
        project.archive(name, project.objects(name, members, [*headers, *flags]))
        for name, (members, flags) in libraries.items()
    ]
    for module, names in MATPLOTLIB.items():
        flags = [*_pybind11_flags(work, module), *headers, "-Wno-c++11-narrowing"]
        flags += ['-DFREETYPE_BUILD_TYPE="system"', "-DMPL_DEVNULL=/dev/null"]
        objects = project.objects(module, files(work.source("matplotlib"), "src/{}.cpp", names), flags)
        project.module(module, objects + archives)
