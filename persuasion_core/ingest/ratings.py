"""Ratings as numbers, however they were written. A column has few distinct ones, so each is read once."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.ingest.rows import THUMBS_DOWN, THUMBS_UP
from persuasion_core.ingest.strings import MISSING, as_bytes, plain

NO_RATING, NOT_A_RATING = np.nan, np.inf

_UP = "true|yes|y|up|thumbs up|thumbsup|like|liked|positive|recommended|👍"
_DOWN = "false|no|n|down|thumbs down|thumbsdown|dislike|disliked|negative|not recommended|👎"
_WORDS = {
    **dict.fromkeys([*MISSING, "unrated", "not rated", "no rating"], NO_RATING),
    **dict.fromkeys(_UP.split("|"), THUMBS_UP),
    **dict.fromkeys(_DOWN.split("|"), THUMBS_DOWN),
    **{word: float(stars) for stars, word in enumerate(("one", "two", "three", "four", "five"), start=1)},
}
_NUMBER = re.compile(
    r"'?([-+]?(?:\d{1,9}(?:\.\d*|,\d\d?)?|\.\d+)(?:e[-+]0\d)?)"
    r"(?: ?(?:/|of|out of) ?(?:5|10)(?:\.0)?)?(?: stars?)?"
)


def read_ratings(values: pa.Array, unrated: tuple[float, ...]) -> NDArray[np.float32]:
    """Each row's rating, or `NO_RATING`, or `NOT_A_RATING`."""
    encoded = plain(values).dictionary_encode(null_encoding="encode")
    distinct = np.array([_rating(text) for text in as_bytes(encoded.dictionary).to_pylist()], np.float32)
    distinct[np.isin(distinct, unrated)] = NO_RATING
    return distinct.take(encoded.indices.to_numpy())


@lru_cache(maxsize=4096)
def _rating(written: bytes) -> float:
    text = written[:64].decode(errors="replace").strip().lower().replace("_", " ").replace("−", "-")
    if match := _NUMBER.fullmatch(text):
        return float(match[1].replace(",", ".")) + 0.0  # not -0.0
    if match := re.fullmatch("([★⭐]+)(½?)☆*", text.replace("\ufe0f", "")):
        return len(match[1]) + len(match[2]) / 2
    return _WORDS.get(text, NOT_A_RATING)
