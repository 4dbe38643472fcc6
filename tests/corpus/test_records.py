"""Files of every kind, as people save them, give the same records."""

import gzip
import json
import lzma
import re
import struct
import zlib
from itertools import pairwise

import polars as pl
import pyarrow as pa
import pytest
from helpers import random_dna

from seqleak.core.errors import InputError
from seqleak.core.settings import Settings
from seqleak.corpus import shards
from seqleak.corpus.files import corpus_files
from seqleak.inputs.table import SAMPLE_ROWS

OVERLAP = 11


def read(path):
    """The name and text of each record that has bases, by its number, put together from the pieces."""
    records = {}
    for piece in (piece for shard in shards.open_file("c", path).shards for piece in shard.pieces(OVERLAP)):
        assert len(piece.text) < 2 * shards.PIECE_BASES
        for place, name in enumerate(piece.names):
            origin = 0 if place else piece.origin
            text = piece.text[piece.bounds[place] : piece.bounds[place + 1]].decode()
            before = records.get(piece.first + place, (name, ""))[1]
            assert text.startswith(before[origin:]) and len(before) - origin == min(OVERLAP, len(before))
            records[piece.first + place] = name, before[:origin] + text
    return {number: record for number, record in records.items() if record[1]}


@pytest.fixture
def records(rng):
    return [(f"r{number}", random_dna(rng, length)) for number, length in enumerate([700, 0, 30, 9, 61, 1500, 60, 8])]


def fasta(records, width=60, end="\n", about=""):
    lines = ([f">{name}{about}", *(text[i : i + width] for i in range(0, len(text), width))] for name, text in records)
    return "".join(line + end for some in lines for line in some).encode()


def json_lines(records):
    return "".join(json.dumps({"id": name, "n": 1, "text": text or None}) + "\n" for name, text in records).encode()


def bgzf_block(text):
    deflated = zlib.compress(text, wbits=-15)
    start = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
    return start + deflated + struct.pack("<II", zlib.crc32(text), len(text))


TEXTS = {
    "blocks.fa.gz": lambda records: bgzf_block(fasta(records)) + bgzf_block(b""),
    "a.fa": fasta,
    "numbered.fa": lambda records: re.sub(rb"\n(?=[ACGT])", b"\n   61 ", fasta(records)),
    "unwrapped.fna": lambda records: fasta(records, 10**6).rstrip(),
    "windows.FASTA": lambda records: b"\xef\xbb\xbf\r\n" + fasta(records, end=" \r\n", about=" A>G\tin \u00e9"),
    "mac.txt": lambda records: fasta(records, end="\r"),
    "two_members.fa.gz": lambda records: gzip.compress(fasta(records[:3])) + gzip.compress(fasta(records[3:])),
    "a.fa.xz": lambda records: lzma.compress(fasta(records)),
    "a.jsonl": json_lines,
    "a.json.gz": lambda records: gzip.compress(b"\xef\xbb\xbf" + json_lines(records).replace(b"\n", b"\r\n\n")),
    "a.csv": lambda records: ("id,dna\n" + "".join(f"{name},{text}\n" for name, text in records)).encode(),
}


@pytest.mark.parametrize("size", [47, 64, 1 << 20])
@pytest.mark.parametrize("name", [*TEXTS, "a.parquet"])
def test_pieces_add_up_to_the_records(records, name, size, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "PIECE_BASES", size)
    if name in TEXTS:
        (tmp_path / name).write_bytes(TEXTS[name](records))
    else:
        pl.DataFrame(records, ["id", "sequence"], orient="row").write_parquet(tmp_path / name, row_group_size=3)
    assert read(tmp_path / name) == {number: record for number, record in enumerate(records) if record[1]}


def test_json_ids_may_be_numbers_and_other_keys_anything(tmp_path):
    lines = [
        '{"id": 7, "text": "ACGTACGTAC", "x": ' + value + "}\n" for value in ("[1]", '{"a": 1}', "NaN", r'"\ud83d"')
    ]
    for count in (2, 4):
        (tmp_path / "a.jsonl").write_text("".join(lines[:count]))
        assert read(tmp_path / "a.jsonl") == dict.fromkeys(range(count), ("7", "ACGTACGTAC"))


def test_rows_without_ids_go_by_their_numbers_and_words_are_joined(rng, tmp_path):
    one, other = random_dna(rng, 50), "|D__BACTERIA;S__E COLI|" + random_dna(rng, 50)
    words = " ".join(one[start : start + 6] for start in range(45))
    pl.DataFrame({"text": [words, other]}).write_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == {0: ("0", one), 1: ("1", other)}


@pytest.mark.parametrize(
    ("start", "width", "step", "blank", "end"),
    [("<s>", 6, 6, " ", "</s>"), ("[CLS] ", 6, 1, " ", " [SEP]"), ("", 120, 120, "\n", ""), ("", 3, 3, "\t", "")],
)
def test_words_are_joined_between_special_tokens_and_at_any_width(start, width, step, blank, end, rng, tmp_path):
    bases = random_dna(rng, 240)
    words = blank.join(bases[first : first + width] for first in range(0, len(bases) - width + 1, step))
    (tmp_path / "a.jsonl").write_bytes(json_lines([("a", start + words + end)]))
    assert read(tmp_path / "a.jsonl") == {0: ("a", bases)}


def named_texts(path):
    pieces = (piece for shard in shards.open_file("c", path).shards for piece in shard.pieces(OVERLAP))
    spans = ((piece, *span) for piece in pieces for span in zip(piece.names, pairwise(piece.bounds), strict=True))
    return {name: piece.text[start:end].decode() for piece, name, (start, end) in spans if start < end}


@pytest.mark.parametrize("early", [{}, {"down": None}])
@pytest.mark.parametrize("size", [1000, 1 << 20])
@pytest.mark.parametrize(
    ("key", "late"),
    [
        ("down", lambda text: {"up": None, "down": text}),
        ("down", lambda text: {"down": [text[:15], text[15:]]}),
        ("read.bases", lambda text: {"read": {"bases": text}}),
        ("turns.1.text", lambda text: {"turns": [{"text": "What is this?"}, {"text": text}]}),
    ],
)
def test_a_key_that_the_first_lines_lack_is_searched_too(early, size, key, late, rng, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "PIECE_BASES", size)
    up, down = random_dna(rng, 30), random_dna(rng, 30)
    rows = [{"up": up} | early] * 120 + [late(down)] + [{"up": up}] * 30
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    found = named_texts(tmp_path / "a.jsonl")
    assert found.pop(f"120:{key}") == down and list(found.values()) == [up] * 150


def test_a_column_that_is_empty_in_the_sampled_rows_is_searched_too(rng, tmp_path):
    up, down, rows = random_dna(rng, 30), random_dna(rng, 30), 2 * SAMPLE_ROWS
    pl.DataFrame({"up": [up] * rows, "down": [None, down] + [None] * (rows - 2)}).write_parquet(tmp_path / "a.parquet")
    assert named_texts(tmp_path / "a.parquet") == {str(row): up for row in range(rows)} | {"1:down": down}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.fa.gz", gzip.compress(b">a\n" + b"ACGGTCAT" * 9000)[:-20], "cannot be read"),
        ("cut.fa.bgz", bgzf_block(b">a\nACGTACGT\n"), "is cut off"),
        ("cut.fa.zst", pa.compress(b">a\n" + b"ACGGTCAT" * 90_000, "zstd", asbytes=True)[:-5], "cannot be read"),
        ("cut.jsonl", b'{"text": "ACGTACGTAC"}\n{"text": "ACG', "line 2"),
        ("cut.parquet", b"PAR1" + bytes(100), "cannot be read"),
        ("zeros.fa", b">a\nACGTACGT" + bytes(100), "zero bytes"),
        ("empty.fa", b"", "is empty"),
        ("header.fa", b"\xef\xbb\xbf>chr1\n", "no sequence"),
        ("hg38.2bit", b"\x43\x27\x41\x1a" + bytes(12), "twoBitToFa"),
        ("chromFa.tar.gz", gzip.compress(b"chr1.fa" + bytes(505)), "Unpack it"),
        ("ncbi_dataset.zip", b"PK\x05\x06" + bytes(18), "Unpack it"),
        ("empty.fa.gz", gzip.compress(b""), "empty|no rows"),
        ("pointer.parquet", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("protein.fa", b">a\nMKVLEEHHPQRSWYIDFLM\n", "does not hold DNA"),
        ("tokens.jsonl", b'{"input_ids": [1, 2, 3]}\n', "no column of DNA"),
        ("mixed.jsonl", b'{"text": "ACGTACGTAC"}\n{"text": [1, 2, 3]}\n', "line 2: expected a sequence"),
        ("keys.jsonl", b"".join(b'{"r%d": "ACGTACGTAC"}\n' % n for n in range(101)), "more than 100 keys"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_shard_that_cannot_be_read_is_named(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as refusal:
        read(tmp_path / name)
    assert name in str(refusal.value)


def test_folders_patterns_and_lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("s/10.fa", "s/2.fa", "s/2.fa.fai", "s/README.md", "s/.cache/x.fa", "s/_SUCCESS", "s/a=1/b,c.fa"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def files(corpus, **options):
        return {
            name: list(map(str, paths)) for name, paths in corpus_files(Settings.of(corpus=corpus, **options)).items()
        }

    assert files("web=s/") == {"web": ["s/2.fa", "s/10.fa", "s/a=1/b,c.fa"]}
    assert files("s/a=1/b,c.fa") == {"b,c": ["s/a=1/b,c.fa"]}
    for corpus in ("w=s/*.fa*", "w=s/2.fa,s/10.fa", ["w=s/2.fa", "w=s/10.fa"], {"w": ["s/2.fa", "s/10.fa"]}):
        assert files(corpus) == {"w": ["s/2.fa", "s/10.fa"]}
    for corpus, options, message in [
        ("w=gone.fa", {}, "gone.fa does not exist"),
        ("w=", {}, "NAME=PATH"),
        ("w=s", {"supervised": "x"}, "The corpora are w"),
        ("w=s", {"rules": "v2.0"}, "not part of rule set v2.0"),
    ]:
        with pytest.raises(InputError, match=message):
            files(corpus, **options)
