"""Writes the samples of the readers' tests into a folder of seeds for each fuzz target: seed.py FOLDER."""

import sys
from pathlib import Path
from zipfile import ZipFile, is_zipfile

SAMPLES = Path(__file__).parent.parent / "tests" / "samples"
TARGETS = {".eml": "email", ".html": "html", ".pdf": "pdf", ".rtf": "rtf", ".xls": "xls"}
TARGETS |= dict.fromkeys([".csv", ".tsv", ".json", ".yaml"], "data")
# Long parts that no reader opens.
UNREAD = ("theme", "slideLayout", "Master", "settings", "Effects", "humbnail", ".xlsx", "printerSettings", ".vml")


def unpacked(sample: Path) -> bytes:
    """In the form that targets/archive.rs takes."""
    with ZipFile(sample) as archive:
        names = [name for name in archive.namelist() if not any(word in name for word in UNREAD)]
        return b"\xfe".join(name.encode() + b"\n" + archive.read(name).replace(b"\xfe", b"\xfd") for name in names)


for sample in SAMPLES.iterdir():
    if target := "archive" if is_zipfile(sample) else TARGETS.get(sample.suffix):
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        (folder / sample.name).write_bytes(unpacked(sample) if target == "archive" else sample.read_bytes())
