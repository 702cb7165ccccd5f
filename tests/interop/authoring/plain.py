"""A component that knows nothing of toolcrib."""

from pathlib import Path

from componentize_py_types import Err
from wit_world.exports.stock import Item
from wit_world.imports import store


class WitWorld:
    def setting(self, key):
        return store.get(key)

    def load(self, source):
        try:
            return Path(source).read_text()
        except OSError as error:
            raise Err(str(error)) from None

    def crash(self):
        raise ValueError("the gears slipped")


class Stock:
    def total(self, items):
        if not items:
            raise Err("there are no items")
        return Item("total", sum(item.count or 0 for item in items))
