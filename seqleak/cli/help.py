"""--help for the commands with many options: the common ones first, and the rest by subject."""

from typing import Any

import click

# An option that is not named here is the command's own, and stands with the common ones.
_SUBJECTS = {
    "Files": "data train dev test format alphabet where task-name task-dir",
    "Columns and labels": "seq-col label-col labels task-type split-col test-split dev-split id-col group-col "
    "anchor-col distance-cols",
    "Coordinates and genomes": "coords flank window assembly-col genome genome-registry genome-method",
    "Steering the split": "test-chroms dev-chroms group-by locus-gap drop-from drop-bridges keep dedupe drop-conflicts "
    "balance control",
    "What counts as a link": "strict links unseen min-edits homology min-identity min-cover translate ignore-lowercase "
    "near-threshold overlap-threshold",
    "Other benchmarks and pretraining data": "reference drop-reference corpus supervised",
    "Checks and scores": "rules checks skip thresholds metric published-best n-boot folds seed examples",
    "Output": "md items-out out-format no-reaudit force fail-on quiet",
    "Resources": "threads memory-limit workdir scheduler",
    "Tuning the search": "k sketch-scale max-df homology-max-test blast-bin mmseqs-bin minimap2-bin",
}
SUBJECT_OF = {f"--{name}": subject for subject, names in _SUBJECTS.items() for name in names.split()}
COMMON = "Common options"


class GroupedCommand(click.Command):
    def __init__(self, *arguments: Any, common: str = "", **keywords: Any) -> None:
        """`common` has the flags that most users of this command need, with spaces between."""
        super().__init__(*arguments, **keywords)
        self.common = common.split()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in (COMMON, *_SUBJECTS)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                flag = option.opts[0]
                sections[COMMON if flag in self.common else SUBJECT_OF.get(flag, COMMON)].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
