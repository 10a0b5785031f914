"""Random reviews, and a writer for each layout that the readers know. The tests use them too."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

_WORDS = 'the it works well, not bad; arrived late "great" 5" screen café C:\\ would buy again. really'
_TEXTS = 2048
_BLOCK_ROWS = 2**17


def random_reviews(count: int, items: int, seed: int = 0, words: int = 60) -> pa.Table:
    """Reviews of 1 to 5 stars by distinct users, with times at midnight and texts of about `words` words."""
    rng = np.random.default_rng(seed)
    vocabulary = np.array(_WORDS.split())
    lengths = rng.integers(1, 2 * words + 1, min(count, _TEXTS))
    texts = pa.array([" ".join(rng.choice(vocabulary, length)) for length in lengths], pa.string())
    return pa.table(
        {
            "item": 1 + (items * rng.random(count) ** 2).astype(np.int64),
            "user": 1 + rng.permutation(count),
            "rating": rng.choice(5, count, p=[0.1, 0.07, 0.13, 0.25, 0.45]) + 1,
            "seconds": 86_400 * rng.integers(11_000, 19_000, count),
            "text": pa.DictionaryArray.from_arrays(rng.integers(len(texts), size=count), texts),
        }
    )


@dataclass(frozen=True)
class Layout:
    """A file's name and lines. `{field}` in `record` is a key of `_FIELDS`."""

    format: str  # the name under which the readers recognise it
    file: str  # `{id}` in it means one file for each item
    header: str
    record: str
    item: str  # the field that the readers should give as the item's id
    encoding: str = "utf-8"


def _padded(numbers: pa.Array, prefix: str, width: int) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pc.ascii_lpad(numbers.cast(pa.string()), width, "0"), "")


def _distinct(values: pa.Array, render: Callable[[pa.Array], pa.Array]) -> pa.Array:
    encoded = values.dictionary_encode()
    return render(encoded.dictionary).take(encoded.indices)


def _date(pattern: str) -> Callable[[pa.RecordBatch], pa.Array]:
    return lambda r: _distinct(r["seconds"], lambda s: pc.strftime(s.cast(pa.timestamp("s")), pattern))


def _text(*replacements: tuple[str, str]) -> Callable[[pa.RecordBatch], pa.Array]:
    def render(texts: pa.Array) -> pa.Array:
        for old, new in replacements:
            texts = pc.replace_substring(texts, old, new)
        return texts

    return lambda r: _distinct(r["text"], render)


_FIELDS: dict[str, Callable[[pa.RecordBatch], pa.Array]] = {
    "id": lambda r: r["item"],
    "asin": lambda r: _padded(r["item"], "", 10),
    "user": lambda r: r["user"],
    "reviewer": lambda r: _padded(r["user"], "A", 13),
    "rating": lambda r: r["rating"],
    "seconds": lambda r: r["seconds"],
    "day": _date("%Y-%m-%d"),
    "moment": _date("%Y-%m-%d %H:%M:%S"),
    "us_day": _date("%b %d, %Y"),
    "uk_day": _date("%d %B %Y"),
    "amazon_day": _date("%m %d, %Y"),
    "text": _text(),
    "csv_text": _text(('"', '""')),
    "csv_lines": _text(('"', '""'), (". ", ".\n")),
    "json_text": _text(("\\", "\\\\"), ('"', '\\"'), (". ", ".\\n")),
}

LAYOUTS = {
    "csv": Layout(
        "csv", "ratings.csv", "item_id,user_id,rating,date\n", "{asin},{reviewer},{rating},{day}\n", "asin"
    ),
    "csv-text": Layout(
        "csv",
        "reviews.csv",
        "product_id,rating,body,review_date,reviewer_name\r\n",
        '{asin},{rating},"{csv_lines}",{moment} UTC,{reviewer}\r\n',
        "asin",
    ),
    "tsv": Layout(
        "tsv", "ratings.tsv", "SKU\tStars\tCreated At\n", "{asin}\t{rating}\t{day}T00:00:00Z\n", "asin"
    ),
    "jsonl": Layout(
        "jsonl",
        "reviews.jsonl",
        "",
        '{"item_id": "{asin}", "user_id": "{reviewer}", "rating": {rating}, "text": "{json_text}", '
        '"time": "{moment}"}\n',
        "asin",
    ),
    "parquet": Layout("parquet", "reviews.parquet", "", "", "asin"),
    "amazon-2013": Layout(
        "amazon-2013",
        "Books.txt",
        "",
        "product/productId: {asin}\nproduct/title: Book {id}\nproduct/price: unknown\n"
        "review/userId: {reviewer}\nreview/profileName: Zoë\nreview/helpfulness: 0/0\n"
        "review/score: {rating}.0\nreview/time: {seconds}\nreview/summary: Fine\nreview/text: {text}\n\n",
        "asin",
        "latin-1",
    ),
    "amazon-2013-csv": Layout(
        "amazon-2013",
        "Reviews.csv",
        "Id,ProductId,UserId,ProfileName,HelpfulnessNumerator,HelpfulnessDenominator,Score,Time,Summary,Text\n",
        '{user},{asin},{reviewer},Zoë,0,0,{rating},{seconds},Fine,"{csv_text}"\n',
        "asin",
    ),
    "amazon-2014": Layout(
        "amazon-2014",
        "reviews_Books.json",
        "",
        '{"reviewerID": "{reviewer}", "asin": "{asin}", "helpful": [0, 0], "reviewText": "{json_text}", '
        '"overall": {rating}.0, "summary": "Fine", "unixReviewTime": {seconds}, '
        '"reviewTime": "{amazon_day}"}\n',
        "asin",
    ),
    "amazon-2014-csv": Layout(
        "amazon-2014", "ratings_Books.csv", "", "{reviewer},{asin},{rating}.0,{seconds}\n", "asin"
    ),
    "amazon-2018": Layout(
        "amazon-2018",
        "Books.json",
        "",
        '{"overall": {rating}.0, "verified": true, "reviewTime": "{amazon_day}", "reviewerID": "{reviewer}", '
        '"asin": "{asin}", "style": {"Format:": " Paperback"}, "reviewText": "{json_text}", '
        '"summary": "Fine", "unixReviewTime": {seconds}}\n',
        "asin",
    ),
    "amazon-2018-csv": Layout(
        "amazon-2018", "Books.csv", "", "{asin},{reviewer},{rating}.0,{seconds}\n", "asin"
    ),
    "amazon-2023": Layout(
        "amazon-2023",
        "Books.jsonl",
        "",
        '{"rating": {rating}.0, "title": "Fine", "text": "{json_text}", "images": [], "asin": "B{user}", '
        '"parent_asin": "{asin}", "user_id": "{reviewer}", "timestamp": {seconds}000, "helpful_vote": 0}\n',
        "asin",
    ),
    "amazon-2023-csv": Layout(
        "amazon-2023",
        "Books.csv",
        "user_id,parent_asin,rating,timestamp\n",
        "{reviewer},{asin},{rating}.0,{seconds}000\n",
        "asin",
    ),
    "amazon-us": Layout(
        "amazon-us",
        "amazon_reviews_us_Books_v1_00.tsv",
        "marketplace\tcustomer_id\treview_id\tproduct_id\tproduct_parent\tproduct_title\tproduct_category\t"
        "star_rating\treview_headline\treview_body\treview_date\n",
        'US\t{user}\tR{reviewer}\tB{user}\t{id}\tBook {id}\tBooks\t{rating}\t"Fine\t{text}\t{day}\n',
        "id",
    ),
    "tripadvisor": Layout(
        "tripadvisor",
        "hotel_{id}_parsed.txt",
        "",
        "<Author>{reviewer}\r\n<Content>{text}\r\n<Date>{us_day}\r\n<Rating>{rating}\t4\t-1\t5\t\r\n\r\n",
        "id",
    ),
    "imdb": Layout(
        "imdb",
        "{id}.csv",
        '"username","rating","helpful","total","date","title","review"\n',
        '"{reviewer}","{rating}","1","2","{uk_day}"," Fine\n","{csv_text}"\n',
        "id",
    ),
    "yelp": Layout(
        "yelp",
        "yelp_academic_dataset_review.json",
        "",
        '{"review_id":"r{user}","user_id":"{reviewer}","business_id":"{asin}","stars":{rating}.0,'
        '"useful":0,"text":"{json_text}","date":"{moment}"}\n',
        "asin",
    ),
    "movielens": Layout(
        "movielens",
        "ratings.csv",
        "userId,movieId,rating,timestamp\n",
        "{user},{id},{rating}.0,{seconds}\n",
        "id",
    ),
    "movielens-1m": Layout("movielens", "ratings.dat", "", "{user}::{id}::{rating}::{seconds}\n", "id"),
    "movielens-100k": Layout("movielens", "u.data", "", "{user}\t{id}\t{rating}\t{seconds}\n", "id"),
}


def write_layout(name: str, reviews: pa.Table, folder: Path) -> list[Path]:
    """Write `random_reviews` in one of `LAYOUTS`, and return the files."""
    layout = LAYOUTS[name]
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for file, part in _files(layout, reviews):
        paths.append(folder / file)
        if layout.record:
            with paths[-1].open("wb") as stream:
                stream.write(layout.header.encode())
                for batch in part.to_batches(_BLOCK_ROWS):
                    stream.write(_render(layout.record, batch).encode(layout.encoding))
        else:
            pq.write_table(_typed(part), paths[-1], row_group_size=_BLOCK_ROWS)
    return paths


def item_ids(name: str, reviews: pa.Table) -> pa.ChunkedArray:
    """The id under which each review's item is written."""
    return _FIELDS[LAYOUTS[name].item](reviews).cast(pa.string())


def _files(layout: Layout, reviews: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    if "{id}" not in layout.file:
        yield layout.file, reviews
        return
    reviews = reviews.take(pc.sort_indices(reviews["item"]))
    for item, start, count in zip(
        *np.unique(reviews["item"], return_index=True, return_counts=True), strict=True
    ):
        yield layout.file.format(id=item), reviews.slice(start, count)


def _render(record: str, batch: pa.RecordBatch) -> str:
    parts: list = re.split(r"\{(\w+)\}", record)
    parts[1::2] = [_FIELDS[name](batch).cast(pa.string()) for name in parts[1::2]]
    lines = pc.binary_join_element_wise(*parts, "")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_py()


def _typed(reviews: pa.Table) -> pa.Table:
    return pa.table(
        {
            "item_id": _FIELDS["asin"](reviews),
            "user_id": _FIELDS["reviewer"](reviews),
            "rating": reviews["rating"].cast(pa.int32()),
            "time": reviews["seconds"].cast(pa.timestamp("s", "UTC")).cast(pa.timestamp("us", "UTC")),
            "text": reviews["text"],
        }
    )
