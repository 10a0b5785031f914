"""The layouts known by name. Adding one is one entry in `FORMATS`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa

from persuasion_core.ingest import catalogues
from persuasion_core.scale import Scale

FIVE_STARS, HALF_STARS, TEN_STARS = Scale(1, 5, 5), Scale(0.5, 5, 10), Scale(1, 10, 10)
# Left in an input folder, last night's results would fix every item's category.
OWN_EXPORT = "persuasion export"
Tidy = Mapping[str, Callable[[pa.Array], pa.Array]]  # what to do to the values of a role


@dataclass(frozen=True)
class Format:
    """One layout. Roles that `columns` leaves out are found by their usual names."""

    name: str
    signature: tuple[str, ...] = ()  # a file with all these columns has this layout; `a|b` is either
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
    tidy: Tidy = field(default_factory=dict)
    note: str = ""  # for the run's summary


def _amazon_category(name: str) -> dict[str, str]:
    if re.fullmatch(r"(fine)?foods(\..*)?", name, re.IGNORECASE):
        return {"category": "Fine Foods"}
    match = re.match(r"(?:reviews_|ratings_)?([A-Z][A-Za-z_&]*?)(?:[_ -]*[\d(.]|$)", name)
    if not match or match[1].lower() in {"reviews", "ratings", "data", "all", "amazon", "part", "sample"}:
        return {}
    return {"category": match[1].replace("_", " ").strip()}


def _blocks(**keys: str) -> dict[str, Any]:
    """Lines that begin with these keys, in this order."""
    return {"keys": tuple(keys.values()), "columns": keys, "encoding": "latin-1"}


_amazon = partial(Format, scales=(FIVE_STARS,), from_name=_amazon_category)
_amazon_items = partial(
    Format, metadata=True, tidy=dict.fromkeys(("category", "title"), catalogues.without_html)
)
_five_stars = partial(Format, scales=(FIVE_STARS,))
_colons = partial(Format, delimiter="::", quoting="none")
_ASIN, _REVIEWER = r"(B[0-9A-Z]{9}|\d{5,9}[\dX])", r"A[0-9A-Z]{8,}"
_RATING_AND_TIME = r"[^\t]*\t[^\t]*"
_USER_FIRST = {"user": "1", "item": "2", "rating": "3", "time": "4"}
_AMAZON_JSON = {"item": "asin", "rating": "overall", "time": "unixReviewTime", "text": "reviewText"}
_POOLED = (
    "Amazon shows one pool of reviews for all of a product's variants, so each item is a parent product."
)
_SECTION: Tidy = {"category": catalogues.yelp_section}
_GENRE: Tidy = {"category": catalogues.first_genre}
_PLAY_TIME, _PLAY_EDIT = "Review Submit Millis Since Epoch", "Review Last Update Millis Since Epoch"
PLAIN = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "table")

# The first match wins. Shapes are matched against a line's fields joined by tabs.
FORMATS = {
    "amazon-2013 blocks": _amazon(
        "amazon-2013",
        **_blocks(
            item="product/productId:",
            title="product/title:",
            user="review/userId:",
            rating="review/score:",
            time="review/time:",
            text="review/text:",
        ),
    ),
    "amazon-2013 table": _amazon(
        "amazon-2013",
        ("ProductId", "UserId", "HelpfulnessNumerator", "Score", "Time"),
        {"text": "Text"},
        from_name=lambda name: {"category": "Fine Foods"},
    ),
    "amazon-2018 reviews": _amazon(
        "amazon-2018", ("reviewerID", "asin", "overall", "verified"), _AMAZON_JSON
    ),
    "amazon-2014 reviews": _amazon("amazon-2014", ("reviewerID", "asin", "overall"), _AMAZON_JSON),
    "amazon-2014 ratings": _amazon(
        "amazon-2014", (), _USER_FIRST, rf"{_REVIEWER}\t{_ASIN}\t{_RATING_AND_TIME}"
    ),
    "amazon-2018 ratings": _amazon(
        "amazon-2018",
        (),
        _USER_FIRST | {"item": "1", "user": "2"},
        rf"{_ASIN}\t{_REVIEWER}\t{_RATING_AND_TIME}",
    ),
    "amazon-2023 reviews": _amazon(
        "amazon-2023",
        ("parent_asin", "user_id", "rating", "timestamp|sort_timestamp"),
        {"item": "parent_asin", "time": "timestamp,sort_timestamp"},
        note=_POOLED,
    ),
    "amazon-us reviews": _five_stars(
        "amazon-us",
        ("marketplace", "product_parent", "star_rating", "review_date"),
        {"item": "product_parent"},
        quoting="none",
        note=_POOLED,
    ),
    "amazon-2023 metadata": _amazon_items(
        "amazon-2023",
        ("parent_asin", "main_category"),
        {"item": "parent_asin", "category": "main_category,categories"},
    ),
    "amazon-2014 metadata": _amazon_items("amazon-2014", ("asin", "imUrl|salesRank"), {"item": "asin"}),
    "amazon-2018 metadata": _amazon_items(
        "amazon-2018",
        ("asin", "main_cat|also_buy|also_view|rank|feature"),
        {"item": "asin", "category": "category,main_cat"},
    ),
    # The overall rating has its own line in one release, and precedes the aspects' in the other.
    "tripadvisor": _five_stars(
        "tripadvisor",
        keys=("<Author>", "<Date>", "<Rating>", "<Overall>"),
        columns={"user": "<Author>", "time": "<Date>", "rating": "<Overall>,<Rating>"},
        unrated=(0, -1),
        from_name=lambda name: {"item": name.removeprefix("hotel_").removesuffix("_parsed")},
        tidy={"rating": catalogues.first_word},
    ),
    "imdb": Format(
        "imdb",
        ("username", "rating", "helpful", "total", "date"),
        scales=(TEN_STARS,),
        from_name=lambda name: {"item": name},
    ),
    "yelp reviews": _five_stars(
        "yelp", ("review_id", "user_id", "business_id", "stars", "date"), tidy=_SECTION
    ),
    "yelp metadata": Format("yelp", ("business_id", "name", "review_count"), metadata=True, tidy=_SECTION),
    "movielens ratings": Format(
        "movielens", ("userId", "movieId", "rating", "timestamp"), scales=(HALF_STARS,), tidy=_GENRE
    ),
    "movielens metadata": Format("movielens", ("movieId", "title", "genres"), metadata=True, tidy=_GENRE),
    "movietweetings": _colons(
        "movietweetings", (), _USER_FIRST, r"\d+\t\d{7,8}\t\d\d?\t\d+", scales=(Scale(0, 10, 11),)
    ),
    # MovieLens 1M has whole stars and 10M half stars, in the same layout.
    "movielens-1m ratings": _colons(
        "movielens", (), _USER_FIRST, rf"\d+\t\d+\t{_RATING_AND_TIME}", scales=(FIVE_STARS, HALF_STARS)
    ),
    "movielens-1m metadata": _colons(
        "movielens",
        (),
        {"item": "1", "title": "2", "category": "3"},
        r"\d+\t[^\t]+(\t[^\t]*)?",
        metadata=True,
        encoding="latin-1",
        tidy=_GENRE,
    ),
    "movielens-100k ratings": _five_stars(
        "movielens", (), _USER_FIRST, r"\d{1,3}\t\d{1,4}\t[1-5]\t\d{9,10}", file_name="u.data", delimiter="\t"
    ),
    "movielens-100k metadata": Format(
        "movielens",
        shape=r"\d+(\t[^\t]*){4}(\t[01]){19}",
        delimiter="|",
        columns={"item": "1", "title": "2", "category": ",".join(map(str, range(7, 25)))},
        metadata=True,
        encoding="latin-1",
        quoting="none",
        tidy=catalogues.GENRE_FLAGS,
    ),
    "netflix": _five_stars("netflix"),
    "beeradvocate": Format(
        "beeradvocate",
        scales=(HALF_STARS,),
        **_blocks(
            title="beer/name:",
            item="beer/beerId:",
            category="beer/style:",
            rating="review/overall:",
            time="review/time:",
            user="review/profileName:",
        ),
    ),
    "goodreads": _five_stars(
        "goodreads", ("book_id", "review_id", "rating", "date_added"), {"time": "date_added"}, unrated=(0,)
    ),
    "play-console": _five_stars(
        "play-console",
        ("Package Name", _PLAY_TIME),
        {"time": _PLAY_TIME, "version": _PLAY_EDIT, "review_id": "Review Link"},
    ),
    "trustpilot": _five_stars(
        "trustpilot",
        ("Review Stars", "Domain URL"),
        {"item": "Domain URL", "time": "Review Created", "user": "Review Consumer User Id"},
    ),
    "woocommerce": _five_stars(
        "woocommerce",
        ("comment_ID", "comment_post_ID", "comment_date"),
        {
            "item": "comment_post_ID",
            "time": "comment_date",
            "review_id": "comment_ID",
            "user": "comment_author_email",
        },
        unrated=(0,),
    ),
    "yotpo": _five_stars("yotpo", ("Review Creation Date", "Review Score"), {"time": "Review Creation Date"}),
    "own items": Format(OWN_EXPORT, ("item_id", "extrinsic_score", "intrinsic_score"), metadata=True),
    "own changes": Format(OWN_EXPORT, ("item_id", "score_before", "score_after"), metadata=True),
    **{name: Format(name) for name in PLAIN},
}
NAMES = tuple(sorted({declared.name for declared in FORMATS.values()} - {"table", OWN_EXPORT}))

# Files that come with a dump, or with any export, and hold no ratings. Each pattern matches a path's end.
SIDE_FILES = {
    "a marker or hidden file": r"([_.]|~\$)[^/]*|thumbs\.db|desktop\.ini|success|.*\.(tmp|done|ok|lock)",
    "a backup or partial download": r".*(~|\.(bak|orig|sw[op]|(file)?part|partial|(cr)?download))|#[^/]*#",
    "a checksum": r".*\.(crc|md5|sha\d*)(sum)?|(md5|sha\d*|check)sums?(\.txt)?|hashes\.txt",
    "documentation": r"(read_?me|licen[cs]e|citation|changelog)([._-]\w+)?(\.txt)?|.*\.(md|pdf|html?|rst)",
    "a settings file": r".*\.toml",
    "a side file of MovieLens": r"(tags|links|genome-scores|genome-tags)\.csv|(tags|users)\.dat"
    r"|u\.(user|genre|info|occupation)|[ur][1-5ab]\.(base|train|test)|allbut\.pl|(mku|split_ratings)\.sh",
    "a side file of Yelp": r"(yelp_academic_dataset_)?(user|tip|checkin|photos?)\.json",
    "a side file of Fine Foods": r"database\.sqlite",
    "a side file of the Netflix Prize": r"(probe|qualifying)\.txt|movie_titles\.(txt|csv)",
    "a list of IMDb's films": r"1_movies_per_genre/[^/]*",
}
