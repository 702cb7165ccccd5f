"""Write toolcrib tools as typed Python functions. They stay plain functions, so tests call them directly."""

from . import http
from .database import Database
from .definition import tool
from .host import ToolError

__all__ = ["Database", "ToolError", "http", "tool"]
