"""Reference genomes, and the sequences that are cut from them."""

from seqleak.inputs.genome.files import resolve_genomes, stream_genome

__all__ = ["resolve_genomes", "stream_genome"]
