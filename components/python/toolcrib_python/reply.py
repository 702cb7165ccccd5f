"""Fits a script's result, prints and pictures into one reply."""

from .script import ScriptError
from .tools import Media, Output
from .transcript import Transcript
from .values import to_json, valid_text

# About 12,000 tokens, for `result` and `stdout` together.
MAX_CHARACTERS = 50_000

# A long result never crowds out all that was printed.
LEAST_SHARE_OF_STDOUT = 10

# Enough for the transcript to supply half of MAX_CHARACTERS from either end, at four bytes each.
KEEP_BYTES = 2 * MAX_CHARACTERS + 4

# How much of a result that is too long the error quotes.
PREVIEW_CHARACTERS = 1_000

# Clients refuse a reply over 1 MB, and each picture costs a model about 1,000 tokens.
MAX_REPLY_BYTES = 950_000
MAX_PICTURES = 10


def room(page_size: int | None) -> int:
    """Leaves a quarter of a client's page for JSON's escapes. The host sends one copy where two would not fit."""
    return min(MAX_CHARACTERS, page_size * 3 // 4) if page_size else MAX_CHARACTERS


def success(
    result: str, printed: Transcript, pictures: list[Media], nested: bool, most: int = MAX_CHARACTERS
) -> Output:
    """The reply for a script that finished. A nested reply is never cut."""
    if not nested and len(result) > most:
        raise ScriptError(
            f"The script ran, but `result` is {len(result):,} characters of JSON and the limit is {most:,}. "
            f"Return a summary or a slice, or write it to a file and use read_file. It starts:\n"
            f"{result[:PREVIEW_CHARACTERS]}"
        )
    stdout = printed.text(None if nested else max(most - len(result), most // LEAST_SHARE_OF_STDOUT))
    fields = f'"result":{result},"stdout":{to_json(stdout)}'
    shown = pictures if nested or not pictures else _that_fit(pictures, MAX_REPLY_BYTES - len(to_json(fields).encode()))
    if len(shown) < len(pictures):
        fields += f',"note":"Only the first {len(shown)} of {len(pictures)} pictures fit. Save the others to files."'
    elif result == "null" and not stdout and not pictures:
        fields += ',"note":"The script ran. To get a value back, assign it to `result` or print it."'
    if shown and not nested:
        # Clients that see structured content ignore the blocks, and with them the pictures.
        return Output([f"{{{fields}}}", *shown])
    return Output([*shown], f"{{{fields}}}")


def failure(reason: str, printed: Transcript, most: int = MAX_CHARACTERS) -> str:
    """The error for a script that failed, in the order that a terminal would show."""
    stdout = printed.text(max(most - len(reason), most // LEAST_SHARE_OF_STDOUT))
    return valid_text(f"Printed before the failure:\n{stdout.rstrip()}\n\n{reason}" if stdout else reason)


def _that_fit(pictures: list[Media], room: int) -> list[Media]:
    shown = []
    for picture in pictures[:MAX_PICTURES]:
        room -= len(picture.data) * 4 // 3
        if room < 0:
            break
        shown.append(picture)
    return shown
