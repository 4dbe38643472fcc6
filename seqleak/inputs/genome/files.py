"""Reference genomes: finding their files and streaming their bases."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from seqleak.core.errors import InputError
from seqleak.core.settings import comma_list
from seqleak.inputs.files import BLOCK, open_bytes, reading

REGISTRY_VARIABLE = "SEQLEAK_GENOME_REGISTRY"
_WHITESPACE = b" \t\r\n"
Names = str | Path | Iterable[str | Path] | Mapping[str, str | Path] | None


@dataclass(frozen=True)
class Genome:
    path: Path
    assembly: str | None = None  # NAME of NAME=FILE, or the name in the registry


def resolve_genomes(names: Names, registry: str | Path | None = None) -> list[Path]:
    """The FASTA files meant by paths, by NAME=FILE, or by names in a registry."""
    return list(dict.fromkeys(genome.path for genome in named_genomes(names, registry)))


def named_genomes(names: Names, registry: str | Path | None = None) -> list[Genome]:
    registry = registry or os.environ.get(REGISTRY_VARIABLE)
    entries = [f"{name}={path}" for name, path in names.items()] if isinstance(names, Mapping) else names
    return list(dict.fromkeys(_genome(entry, registry) for entry in comma_list(entries or ())))


def _genome(name: str, registry: str | Path | None) -> Genome:
    if os.path.isfile(os.path.expanduser(name)):
        return Genome(Path(name).expanduser())
    assembly, is_named, rest = name.partition("=")
    if is_named and os.sep not in assembly:
        return Genome(_genome(rest.strip(), registry).path, assembly.strip())
    if not registry:
        raise InputError(f"The genome {name} is not a file, and no --genome-registry is given to look it up in.")
    known = _read_registry(Path(registry).expanduser())
    if name not in known:
        raise InputError(f"The genome {name} is neither a file nor a name in {registry} ({', '.join(known)}).")
    if not os.path.isfile(known[name]):
        raise InputError(f"{registry} lists the genome {name} as {known[name]}, which is not a file.")
    return Genome(known[name], name)


def _read_registry(path: Path) -> dict[str, Path]:
    with reading(f"The genome registry {path}"):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    known = {}
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if not line.strip() or cells[0].startswith("#"):
            continue
        if len(cells) < 2:
            raise InputError(f"{path}, line {number}: expected a name, a tab and the path of a FASTA file.")
        known[cells[0]] = path.parent / os.path.expanduser(cells[1])
    return known


def stream_genome(path: Path, block: int = BLOCK) -> Iterator[tuple[str, int, bytes]]:
    """Yield (record name, 0-based offset, bases as written) in order. Chunks neither overlap nor span records."""
    name, offset, any_bases = None, 0, False
    with reading(path), open_bytes(path) as file:
        while text := file.read(block):
            first, *records = text.split(b">")
            if records and b"\n" not in records[-1]:
                records[-1] += file.readline(BLOCK)  # the block ended inside a header
            if name is None and first.removeprefix(BOM_UTF8).strip():
                raise InputError(f"The genome {path} is not FASTA in UTF-8: it does not start with '>'.")
            if name is not None and (bases := first.translate(None, _WHITESPACE)):
                yield name, offset, bases
                offset, any_bases = offset + len(bases), True
            in_header = False
            for record in records:
                header, newline, lines = record.partition(b"\n")
                if not in_header:  # a description may hold '>' too
                    name = (header.split(None, 1) or [b""])[0].decode()
                in_header = not newline
                bases = lines.translate(None, _WHITESPACE)
                offset = len(bases)
                if bases:
                    yield name or "", 0, bases
                    any_bases = True
    if not any_bases:
        raise InputError(f"The genome {path} has no sequences.")
