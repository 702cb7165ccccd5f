"""Compiles lxml, which python-docx needs, with libxml2 and libxslt."""

from pathlib import Path

from .ninja import Project, files
from .workspace import Workspace

LIBXML2 = """
    HTMLparser HTMLtree SAX SAX2 buf c14n chvalid dict encoding entities error globals hash legacy list parser
    parserInternals pattern relaxng schematron threads tree uri valid xinclude xmlIO xmlmemory xmlregexp xmlsave
    xmlschemas xmlschemastypes xmlstring xmlunicode xmlwriter xpath xpointer
"""

# lxml calls these, and this copy of libxml2 is configured without them.
FEATURES = ["-DLIBXML_SCHEMATRON_ENABLED", "-DLIBXML_XINCLUDE_ENABLED"]


def build(work: Workspace) -> dict[str, Path]:
    """Returns the package's files and folders, by their paths among installed packages."""
    project, lxml = Project(work, "lxml"), work.source("lxml") / "src/lxml"
    xml, xslt = work.source("libxmljs2") / "vendor/libxml", work.source("libxslt") / "deps/libxslt"
    # WASI has the sizes of 32-bit Linux.
    headers = [f"-I{xslt}.config/linux/ia32", f"-I{xslt}", f"-I{xml}/include", *FEATURES]
    objects = project.objects("libxml2", files(xml, "{}.c", LIBXML2), [f"-I{xml}/include", *FEATURES])
    # libxslt's callbacks differ from what libxml2 declares only in `const`.
    flags = [f"-I{xslt}/libxslt", *headers, "-Wno-incompatible-function-pointer-types"]
    for library in ("libxslt", "libexslt"):
        objects += project.objects(library, xslt.glob(f"{library}/*.c"), flags)
    flags = [*headers, f"-I{lxml}/includes", f"-I{lxml.parent}", "-DCYTHON_CLINE_IN_TRACEBACK=0"]
    etree = project.objects("lxml", [lxml / "etree.c"], flags)
    project.module("lxml.etree", [*etree, project.archive("xml", objects)])
    project.build()
    return {"lxml": lxml, **project.modules}
