"""The layouts known by name. Adding one is one entry in `FORMATS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from persuasion_core.ingest import catalogues
from persuasion_core.scale import Scale

FIVE_STARS, HALF_STARS, TEN_STARS = Scale(1, 5, 5), Scale(0.5, 5, 10), Scale(1, 10, 10)
# Left in an input folder, last night's results would fix every item's category.
OWN_EXPORT = "persuasion export"


@dataclass(frozen=True)
class Format:
    """One layout. Roles that `columns` leaves out are found by their usual names."""

    name: str
    signature: tuple[str, ...] = ()  # a file with all these columns has this layout
    columns: dict[str, str] = field(default_factory=dict)  # by role; numbers where there is no header
    shape: str = ""  # without a header: a pattern that most lines match
    file_name: str = ""  # without a header: a name that settles it, whatever the lines look like
    delimiter: str = ""  # without a header: the delimiter, where it is fixed
    keys: tuple[str, ...] = ()  # for blocks of lines: how the lines that matter begin, in order
    scales: tuple[Scale, ...] = ()
    metadata: bool = False
    encoding: str = "utf-8"  # of titles that are not UTF-8, since releases of one layout differ
    quoting: str | None = None
    unrated: tuple[float, ...] = ()  # ratings that mean "none"
    from_name: Callable[[str], dict[str, str]] | None = None  # roles that the file's name fills
    tidy: Callable[[dict[str, pa.Array]], dict[str, pa.Array]] | None = None
    note: str = ""  # for the run's summary


def _amazon_category(name: str) -> dict[str, str]:
    if re.match(r"(fine)?foods\.", name, re.IGNORECASE):
        return {"category": "Fine Foods"}
    match = re.match(r"(?:reviews_|ratings_)?([A-Z][A-Za-z_&]*?)(?:[_ -]*[\d(.]|$)", name)
    if not match or match[1].lower() in {"reviews", "ratings", "data", "all", "amazon", "part", "sample"}:
        return {}
    return {"category": match[1].replace("_", " ").strip()}


def _item(pattern: str) -> Callable[[str], dict[str, str]]:
    def from_name(name: str) -> dict[str, str]:
        match = re.match(pattern, re.sub(r"(\.(csv|tsv|txt|dat|gz|bz2|zst|xz))+$", "", name, flags=re.I))
        return {"item": match[1]} if match else {}

    return from_name


_amazon = partial(Format, scales=(FIVE_STARS,), from_name=_amazon_category)

_ASIN, _REVIEWER = r"(B[0-9A-Z]{9}|\d{5,9}[\dX])", r"A[0-9A-Z]{8,}"
_RATING_AND_TIME = r"[^\t]*\t[^\t]*"
_USER_FIRST = {"user": "1", "item": "2", "rating": "3", "time": "4"}
_AMAZON_JSON = {"item": "asin", "rating": "overall", "time": "unixReviewTime", "text": "reviewText"}
_POOLED = (
    "Amazon shows one pool of reviews for all of a product's variants, so each item is a parent product."
)

PLAIN = ("csv", "tsv", "jsonl", "parquet", "table")

# The first match wins. Shapes are matched against a line's fields joined by tabs.
FORMATS = {
    "amazon-2013 blocks": _amazon(
        "amazon-2013",
        keys=(
            "product/productId:",
            "product/title:",
            "review/userId:",
            "review/score:",
            "review/time:",
            "review/text:",
        ),
        columns={
            "item": "product/productId:",
            "title": "product/title:",
            "user": "review/userId:",
            "rating": "review/score:",
            "time": "review/time:",
            "text": "review/text:",
        },
        encoding="latin-1",
    ),
    "amazon-2013 table": _amazon(
        "amazon-2013",
        signature=("ProductId", "UserId", "HelpfulnessNumerator", "Score", "Time"),
        columns={"text": "Text"},
        from_name=lambda name: {"category": "Fine Foods"},
    ),
    "amazon-2018 reviews": _amazon(
        "amazon-2018", signature=("reviewerID", "asin", "overall", "verified"), columns=_AMAZON_JSON
    ),
    "amazon-2014 reviews": _amazon(
        "amazon-2014", signature=("reviewerID", "asin", "overall"), columns=_AMAZON_JSON
    ),
    "amazon-2014 ratings": _amazon(
        "amazon-2014", shape=rf"{_REVIEWER}\t{_ASIN}\t{_RATING_AND_TIME}", columns=_USER_FIRST
    ),
    "amazon-2018 ratings": _amazon(
        "amazon-2018",
        shape=rf"{_ASIN}\t{_REVIEWER}\t{_RATING_AND_TIME}",
        columns=_USER_FIRST | {"item": "1", "user": "2"},
    ),
    "amazon-2023 reviews": _amazon(
        "amazon-2023",
        signature=("parent_asin", "user_id", "rating", "timestamp"),
        columns={"item": "parent_asin"},
        note=_POOLED,
    ),
    "amazon-us reviews": Format(
        "amazon-us",
        signature=("marketplace", "product_parent", "star_rating", "review_date"),
        columns={"item": "product_parent"},
        scales=(FIVE_STARS,),
        quoting="none",
        note=_POOLED,
    ),
    "amazon-2023 metadata": Format(
        "amazon-2023",
        signature=("parent_asin", "main_category"),
        columns={"item": "parent_asin", "category": "main_category", "other_category": "categories"},
        metadata=True,
        tidy=catalogues.amazon,
    ),
    "amazon-2018 metadata": Format(
        "amazon-2018",
        signature=("asin", "main_cat"),
        columns={"category": "category", "other_category": "main_cat"},
        metadata=True,
        tidy=catalogues.amazon,
    ),
    "amazon-2014 metadata": Format(
        "amazon-2014", signature=("asin", "imUrl"), metadata=True, tidy=catalogues.amazon
    ),
    "tripadvisor": Format(
        "tripadvisor",
        keys=("<Author>", "<Date>", "<Rating>", "<Overall>"),
        columns={"user": "<Author>", "time": "<Date>", "rating": "<Rating>", "overall": "<Overall>"},
        scales=(FIVE_STARS,),
        unrated=(0, -1),
        from_name=_item(r"(?:hotel_)?(.+?)(?:_parsed)?$"),
        tidy=catalogues.tripadvisor,
    ),
    "imdb": Format(
        "imdb",
        signature=("username", "rating", "helpful", "total", "date"),
        scales=(TEN_STARS,),
        from_name=_item(r"(.+)"),
    ),
    "yelp reviews": Format(
        "yelp",
        signature=("review_id", "user_id", "business_id", "stars", "date"),
        scales=(FIVE_STARS,),
        tidy=catalogues.yelp,
    ),
    "yelp metadata": Format(
        "yelp", signature=("business_id", "name", "review_count"), metadata=True, tidy=catalogues.yelp
    ),
    "movielens ratings": Format(
        "movielens",
        signature=("userId", "movieId", "rating", "timestamp"),
        scales=(HALF_STARS,),
        tidy=catalogues.movielens,
    ),
    "movielens metadata": Format(
        "movielens", signature=("movieId", "title", "genres"), metadata=True, tidy=catalogues.movielens
    ),
    # MovieLens 1M has whole stars and 10M half stars, in the same layout.
    "movielens-1m ratings": Format(
        "movielens",
        shape=rf"\d+\t\d+\t{_RATING_AND_TIME}",
        delimiter="::",
        columns=_USER_FIRST,
        scales=(FIVE_STARS, HALF_STARS),
        quoting="none",
    ),
    "movielens-1m metadata": Format(
        "movielens",
        shape=r"\d+\t[^\t]+\t[^\t]*",
        delimiter="::",
        columns={"item": "1", "title": "2", "category": "3"},
        metadata=True,
        encoding="latin-1",
        quoting="none",
        tidy=catalogues.movielens,
    ),
    "movielens-100k ratings": Format(
        "movielens",
        shape=r"\d{1,3}\t\d{1,4}\t[1-5]\t\d{9,10}",
        file_name="u.data",
        delimiter="\t",
        columns=_USER_FIRST,
        scales=(FIVE_STARS,),
    ),
    "movielens-100k metadata": Format(
        "movielens",
        shape=r"\d+(\t[^\t]*){4}(\t[01]){19}",
        delimiter="|",
        columns={"item": "1", "title": "2"}
        | {genre: str(number) for number, genre in enumerate(catalogues.GENRES, start=7)},
        metadata=True,
        encoding="latin-1",
        quoting="none",
        tidy=catalogues.movielens_100k,
    ),
    "own items": Format(OWN_EXPORT, ("item_id", "extrinsic_score", "intrinsic_score"), metadata=True),
    "own changes": Format(OWN_EXPORT, ("item_id", "score_before", "score_after"), metadata=True),
    **{name: Format(name) for name in PLAIN},
}

NAMES = tuple(sorted({declared.name for declared in FORMATS.values()} - {"table", OWN_EXPORT}))

# Files that come with a dump, or with any export, and hold no ratings.
SIDE_FILES = {
    "a marker or hidden file": r"[_.].*|~\$.*|thumbs\.db|desktop\.ini|success|.*\.(tmp|done|ok|lock)",
    "a backup or partial download": r".*(~|\.(bak|orig|sw[op]|(file)?part|partial|(cr)?download))|#.*#",
    "a checksum": r".*\.(crc|md5|sha\d*)(sum)?|(md5|sha\d*|check)sums?(\.txt)?|hashes\.txt",
    "documentation": r"(read_?me|licen[cs]e|citation|changelog)([._-]\w+)?(\.txt)?|.*\.(md|pdf|html?|rst)",
    "a side file of MovieLens": r"(tags|links|genome-scores|genome-tags)\.csv|(tags|users)\.dat"
    r"|u\.(user|genre|info|occupation)|[ur][1-5ab]\.(base|train|test)|allbut\.pl|(mku|split_ratings)\.sh",
    "a side file of Yelp": r"(yelp_academic_dataset_)?(user|tip|checkin|photos?)\.json",
    "a side file of Fine Foods": r"database\.sqlite",
}
