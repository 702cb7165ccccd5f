"""The build backend of kiwisolver, lxml and Pillow."""

import mesonpy
from mesonpy import prepare_metadata_for_build_wheel

__all__ = ["prepare_metadata_for_build_wheel"]


class Backend:
    """Pillow's own backend derives from the class of `build_wheel`."""

    def build_wheel(self, *_arguments: object) -> str:
        raise NotImplementedError("only the metadata is needed")

    build_editable = build_wheel


build_wheel = Backend().build_wheel

# For a package that names no backend.
__legacy__ = mesonpy
