"""From the plan as it was given to the one that is followed, once the task is known to suit it."""

from dataclasses import replace

from seqleak.cleaning.plan import Plan
from seqleak.cleaning.relations import Relations
from seqleak.core.errors import InputError
from seqleak.core.kinds import LOCUS_GAP
from seqleak.core.settings import DEV, SPLITS, TEST
from seqleak.engine.workspace import Workspace
from seqleak.harm.counting import Ruling
from seqleak.items.table import Items
from seqleak.links.ties import BY_COORDINATES

_CRITERIA = {"near_threshold": "near", "overlap_threshold": "collinear"}  # the field of Criteria that each option sets
_COORDINATES = "coordinates: columns chrom, start and end, ids such as chr1:100-600, or --coords FILE"


def settled(plan: Plan, workspace: Workspace) -> Plan:
    """The plan without `auto` and defaults."""
    task = workspace.task
    if not (task.has_split or plan.makes_parts):
        raise InputError("The task has no split to clean. Make one with `seqleak split`.")
    if plan.group_by in [tie.name for tie in BY_COORDINATES] and not task.has_coords:
        raise InputError(
            f"--group-by {plan.group_by} needs {_COORDINATES}. "
            "To keep the values of one column together, give --group-col."
        )
    if plan.test_chroms and not (task.has_coords or task.group_column):
        raise InputError(f"--test-chroms needs {_COORDINATES}. A column of chromosomes alone goes in --group-col.")
    if plan.drop_reference and not workspace.references:
        raise InputError("--drop-reference needs a --reference.")
    if not (task.elements or task.has_coords or task.group_column):
        raise InputError("Nothing can link these items: they have no sequences, no coordinates and no --group-col.")
    group_by = plan.group_by
    if group_by == "auto":
        ruling = Ruling(workspace, tuple(plan.kinds), plan.strict or plan.locus_gap != LOCUS_GAP)  # a gap asks for loci
        group_by = ruling.default_grouping()
    shares = {option: getattr(plan, option) or getattr(workspace.criteria, name) for option, name in _CRITERIA.items()}
    return replace(plan, group_by=group_by, **shares)


def relations_for(workspace: Workspace, plan: Plan) -> Relations:
    """With the thresholds of a settled plan."""
    shares = {criterion: getattr(plan, option) for option, criterion in _CRITERIA.items()}
    return Relations(replace(workspace, criteria=replace(workspace.criteria, **shares)), plan)


def check_items(task_items: Items, plan: Plan) -> None:
    present = [number for number in range(len(SPLITS)) if task_items.count(split=number)]
    if len(present) == 1 and not plan.makes_parts:
        raise InputError(
            f"All items are in {SPLITS[present[0]]}, so no link can cross a split. "
            "Give the other splits too, or make them with `seqleak split`."
        )
    unlabelled = [
        SPLITS[number] for number in (DEV, TEST) if number in present and not task_items.count(split=number, known=True)
    ]
    if plan.mode == "resplit" and unlabelled and task_items.count(known=True):
        raise InputError(
            f"The {unlabelled[-1]} labels are hidden, and a new split would mix those items with the labelled ones. "
            "Use `seqleak clean --mode filter`, or give only the labelled files to `seqleak split`."
        )
