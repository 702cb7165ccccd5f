"""Every script in the "plot types" gallery of matplotlib's source must draw what it draws natively."""

import warnings
from unittest import mock

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.text import Text
from PIL import Image
from sandbox import SOURCES, SandboxTest

GALLERY = sorted((SOURCES / "matplotlib/galleries/plot_types").rglob("*.py"))

# The share of values that may differ. `sin`, `cos` and `exp` differ in their last bit between C libraries. That decides
# how points on a circle are joined into triangles, and moves the end of a streamline.
SENSITIVE = {"trisurf3d_simple": 0.03, "streamplot": 0.001}

# The two builds have different versions of FreeType. So each plot is drawn with its text, and compared without it.
SAVE = """
plt.gcf().canvas.draw()
import matplotlib.text
matplotlib.text.Text.draw = lambda *_: None
plt.savefig({file!r})
plt.close()
"""


class Gallery(SandboxTest):
    def test_each_plot_type_has_the_pixels_that_it_has_natively(self) -> None:
        self.assertGreater(len(GALLERY), 30)
        ours, native = self.sandbox.workspace / "ours.png", self.sandbox.workspace / "native.png"
        for script in GALLERY:
            with self.subTest(script.stem):
                draw = script.read_text().replace("plt.show()", "").replace("default_rng()", "default_rng(1)")
                self.sandbox.run(draw + SAVE.format(file=str(ours)))
                with matplotlib.rc_context({"backend": "agg"}), warnings.catch_warnings(action="ignore"):
                    with mock.patch.object(Text, "draw", Text.draw):
                        exec(draw + SAVE.format(file=str(native)), {})
                    pyplot.close("all")
                with Image.open(ours) as drawn, Image.open(native) as expected:
                    self.assertGreater(len(np.unique(expected)), 2)
                    differing = np.mean(np.asarray(drawn) != np.asarray(expected))
                    self.assertLessEqual(differing, SENSITIVE.get(script.stem, 0))
        self.assertEqual(self.sandbox.denials(), [])
