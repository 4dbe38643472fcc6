"""The outside programs: BLASTN and MMseqs2 for homology, minimap2 for genomes."""

from seqleak.search.aligners.genome import place
from seqleak.search.aligners.homology import align
from seqleak.search.aligners.programs import find_program, require_programs

__all__ = ["align", "find_program", "place", "require_programs"]
