"""The kinds of link between two items, and the criteria that a link must meet. Each kind is declared here alone."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["hashes", "kmers", "intervals", "distances", "alignments", "proteins", "twins"]


@dataclass(frozen=True)
class Kind:
    name: str  # in every table, file and message
    method: Method  # how it is found; each method has one module in links/
    option: str | None  # the word of --links that asks for it; None where --group-by does
    score: str = "score"  # the column of the method's matches that becomes the link's score
    criterion: str | None = None  # the field of Criteria that the score must reach
    reported_as: str | None = None  # the leak_reason of the items table, where that is not its name
    since: str = "v1.2.1"  # the first rule set that has it
    cuttable: bool = True  # false where all of a family is linked to each other, so that no cut can part it
    title: str = "Link"  # above an aligned pair
    judged: bool = True  # from v3.0: whether its links count only if they tell the label
    copies_from: float | None = None  # if set, only links with many relatives are judged, and only under this share
    bands: tuple[float, ...] = ()  # the scores at which the strata of its judgement part

    def __reduce__(self) -> str:
        """Pickled as the name of its declaration below, so that it is still that very object on a Dask worker."""
        return self.name.upper()

    @property
    def leak_reason(self) -> str:
        return self.reported_as or self.name

    @property
    def by_sequence(self) -> bool:
        """Whether a search between sequences finds it."""
        return self.method in ("kmers", "alignments", "proteins", "twins")


_IDENTITIES = (0.8, 0.85, 0.9, 0.95)
EXACT = Kind("exact", "hashes", "exact", cuttable=False, title="Exact copy", judged=False)
NEAR = Kind("near", "kmers", "near", "containment", "near", title="Near copy", copies_from=0.1)
COORDS = Kind("coords", "intervals", "coords", reported_as="window", title="Overlapping coordinates", judged=False)
WINDOW = Kind("window", "kmers", "overlap", "collinear", "collinear", title="Overlapping window")
CONTAINED = Kind("contained", "kmers", "overlap", "target_containment", "contained", title="Contains a shorter item")
HOMOLOGY = Kind("homology", "alignments", "homology", "identity", title="Homolog", bands=_IDENTITIES[1:])
TRANSLATED = Kind(
    "translated", "proteins", "translated", "identity", since="v3.0", title="Relative by protein", bands=(0.6, 0.8)
)
DISTANT = Kind(
    "distant", "alignments", "distant", "identity", since="v3.0", title="Distant relative", bands=_IDENTITIES
)
TWIN = Kind("twin", "twins", "twins", "identity", title="Shuffled or patched twin")
NEIGHBOUR = Kind("neighbour", "distances", None, since="v3.0", title="Neighbouring interval", bands=(0.9,))

KINDS = (EXACT, NEAR, COORDS, WINDOW, CONTAINED, HOMOLOGY, TRANSLATED, DISTANT, TWIN, NEIGHBOUR)  # strongest first
OVERLAP_KINDS = (NEAR, COORDS, WINDOW, CONTAINED)  # by shared k-mers or coordinates; the tables get all or none of them
LOCUS_GAP = 10_000  # intervals nearer than this lie in one locus, unless --locus-gap says otherwise


@dataclass(frozen=True)
class Criteria:
    """What counts as a link. A check may offer a field as one of its thresholds, under the same name."""

    near: float = 0.5  # share of an item's k-mers that one partner has
    collinear: float = 0.2  # share of its k-mers on one diagonal of a partner
    contained: float = 0.5  # share of a shorter partner's k-mers that it has
    homolog_id: float = 80.0  # percent identity of an alignment
    homolog_cov: float = 0.5  # share of the item in that alignment; from v3.0, of either item
    max_identity: float = 0.6  # composition twins have less than this share of equal bases
    min_identity: float = 0.4  # positional twins have at least this share
    kappa: float = 0.4  # how far beyond chance the labels of a kind of twin must agree or differ
    min_pairs: int = 10  # and on how many pairs
    min_shared: int = 2  # k-mers that the lookup's partner must share
    min_acgt: float = 0.5  # a sequence with a smaller share of A, C, G and T is low-information
    protein_id: float = 45.0  # percent identity of an alignment of translations
    seen_id: float = 97.0  # percent identity of a place in a corpus
    seen_cov: float = 0.9  # share of the item in that place
