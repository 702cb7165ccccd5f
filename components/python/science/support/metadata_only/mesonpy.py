"""Stands in for meson-python while pip downloads a source archive.

pip asks the build backend for the metadata, and the real one would answer by building the package for this machine.
"""

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    folder = Path(metadata_directory, "source.dist-info")
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name
