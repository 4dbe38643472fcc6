"""Finding and running an outside program."""

import os
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from seqleak.core.errors import InputError, RunError
from seqleak.core.settings import Settings

# Program -> its Debian package, its Bioconda package and the flag that says where it is.
_SOURCES = {
    "blastn": ("ncbi-blast+", "blast", "--blast-bin"),
    "makeblastdb": ("ncbi-blast+", "blast", "--blast-bin"),
    "mmseqs": ("mmseqs2", "mmseqs2", "--mmseqs-bin"),
    "minimap2": ("minimap2", "minimap2", "--minimap2-bin"),
}
_SHOWN_LINES = 5


def find_program(name: str, given_location: str | Path | None = None) -> Path:
    """The program on PATH, or at the given location: the program itself or its folder."""
    place = Path(given_location).expanduser().absolute() if given_location else None
    if place and name == "makeblastdb" and place.is_file():  # the location of blastn stands for both
        place = place.parent
    found = shutil.which(place / name if place and place.is_dir() else place or name)
    if found:
        return Path(found).absolute()
    debian, conda, flag = _SOURCES[name]
    raise InputError(
        f"The program {name} was not found {f'at {flag} {given_location}' if place else 'on PATH'}. "
        f"Install it with `apt install {debian}` or `conda install -c bioconda {conda}`, or give its place with {flag}."
    )


def require_programs(settings: Settings) -> None:
    """Refuse, before any work, settings that ask for a program which is not there."""
    if settings.aligner == "blast":
        find_program("blastn", settings.blast_bin)
        find_program("makeblastdb", settings.blast_bin)
    if settings.aligner == "mmseqs":
        find_program("mmseqs", settings.mmseqs_bin)
    if settings.genome and settings.genome_method == "minimap2":
        find_program("minimap2", settings.minimap2_bin)


def run_program(program: Path, arguments: str, folder: Path, output: str | None = None) -> None:
    """Run a program that writes its output in a scratch folder.

    The arguments hold no text of the user's. They name files relative to the folder, since these programs stumble over
    blanks in paths.
    """
    log = folder / "log"
    with open(log, "wb") as messages:
        try:
            child = subprocess.Popen(
                [program, *shlex.split(arguments)],
                cwd=folder,
                env={**os.environ, "BLAST_USAGE_REPORT": "false"},  # BLAST+ would otherwise call NCBI
                stdin=subprocess.DEVNULL,
                stdout=messages,  # MMseqs2 explains its failures there
                stderr=messages,
                process_group=0,
            )
        except OSError as error:
            raise RunError(f"{program} could not be started: {error.strerror}.") from error
        try:
            status = child.wait()
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)  # the whole group, since MMseqs2 works through children
            child.wait()
            raise
    if status:
        ending = f"was stopped by signal {-status}" if status < 0 else f"failed with status {status}"
        last_lines = log.read_text(errors="replace").strip().splitlines()[-_SHOWN_LINES:]
        raise RunError("\n".join([f"{program.name} {ending}.", *last_lines]))
    if output and not (folder / output).is_file():
        raise RunError(f"{program} ended without writing its results. Is it the right program?")
