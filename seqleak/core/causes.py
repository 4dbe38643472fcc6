"""The flaws that a task can have. One flaw shows in several checks, and each check names the flaw that it points to."""

from dataclasses import dataclass

GRADES = ("overlap", "construction", "shortcuts", "labels")


@dataclass(frozen=True)
class Cause:
    id: str
    title: str
    explains: tuple["Cause", ...] = ()  # where this cause is found too, and is no milder, these are only its symptoms
    voids_scores: bool = False  # no score on the task means what it should, so it is named before its equals
    explains_weaker_only: bool = False  # a symptom that is worth more than this cause has some other source
    needs_no_labels: bool = False  # so that not finding it says nothing about the rules that predict them


COMPOSITION = Cause("composition", "Base composition predicts the label")
FIXED_MOTIF = Cause(
    "fixed_motif", "A few bases at fixed positions predict the label", (COMPOSITION,), explains_weaker_only=True
)
LETTER_CASE = Cause("case", "Letter case predicts the label")
EMPTY_ITEMS = Cause("empty_items", "Some items have hardly any sequence", needs_no_labels=True)
PADDING = Cause("padding", "N or padding predicts the label", (EMPTY_ITEMS,))
LENGTH = Cause("length", "Length predicts the label", (PADDING, EMPTY_ITEMS))
GROUPS = Cause("groups", "One chromosome or group lies in several splits")
POSITION = Cause("position", "Genomic position predicts the label")
SHIFT = Cause("shift", "The test items are unlike the training items", needs_no_labels=True)

DUPLICATES = Cause("duplicates", "Test items repeat each other")
RELATIVES = Cause("relatives", "Held-out items have relatives in the training data")
OPPOSITES = Cause("opposites", "Held-out items have relatives with the opposite label in the training data")
OTHER_BENCHMARK = Cause("other_benchmark", "Items are shared with another benchmark")
PRETRAINING = Cause("pretraining", "Test items are in a model's pretraining data")

CONFLICTS = Cause("conflicts", "One sequence has different labels")
UNSEEN_CLASSES = Cause("unseen_classes", "Test has classes that train lacks")
FLIPPED_LABELS = Cause("flipped_labels", "The test labels run against those of train", (OPPOSITES, COMPOSITION), True)

FOREIGN_CLASS = Cause("foreign_class", "One class is not from the genome", (COMPOSITION,))
LIBRARIES = Cause("libraries", "The classes come from different libraries", (FIXED_MOTIF, COMPOSITION, LENGTH))
UNMATCHED_SITE = Cause(
    "unmatched_site", "The negatives lack the site that defines the positives", (FIXED_MOTIF, COMPOSITION)
)
MADE_NEGATIVES = Cause(
    "made_negatives", "The negatives were made from the positives", (OPPOSITES, FOREIGN_CLASS, COMPOSITION), True
)
ONE_CONSTRUCT = Cause(
    "one_construct",
    "Nearly all items are variants of one construct",
    (RELATIVES, OPPOSITES, MADE_NEGATIVES, LIBRARIES, FIXED_MOTIF, COMPOSITION),
)
