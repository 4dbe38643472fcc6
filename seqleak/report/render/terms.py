"""The words on a page that a reader may not know."""

import re

_TERMS = {
    "Best rule": "The best of several predictors that need no trained model, such as a cut on length.",
    "Corpus": "The data that a model was pretrained on. It has seen an item when one place in it is a nearly whole and "
    "nearly exact copy, or when one of its regions overlaps the item.",
    "Dev": "The validation split.",
    "Homolog": "A sequence that aligns to another at the identity and over the length that the settings ask for.",
    "Inflation": "A model's score on all test items minus its score on the clean ones. The adjusted inflation "
    "subtracts that of the smooth model, since leaked items may simply be easier. The class-balanced one weights the "
    "clean items to the class shares of all items.",
    "k-mer": "A run of k bases in a row.",
    "Leaked": "Of a test item: linked to an item of train or dev, by a link that counts. The others are clean.",
    "Lookup": "A predictor that gives a test item the label of its most similar training item.",
    "MCC": "Matthews correlation coefficient: 1 for perfect answers, 0 for guessing.",
    "Near copy": "A sequence that has most of its k-mers in one other sequence.",
    "Partner": "The item that another is linked to, as its copy, overlapping window or relative.",
    "Smooth model": "A regression on the composition of the sequences. It learns trends and cannot memorise items.",
    "Twin": "A sequence with the dinucleotide counts of another, or with parts of it at the same positions.",
    "Worth": "The test score above chance that a flaw gives away. For relatives, what their labels add to the smooth "
    "model.",
    "6-mer usage": "How often each run of six bases occurs. An item resembles the task's when an order-5 Markov chain "
    "of its sequences explains the item better than an order-1 chain. Shuffled DNA scores low.",
}


def terms_in(page: str) -> dict[str, str]:
    """Those that the page uses, and those that their definitions use."""

    def used(text: str) -> dict[str, str]:
        return {term: meaning for term, meaning in _TERMS.items() if re.search(rf"(?i)(?<![\w-]){term}s?\b", text)}

    return used(" ".join([page, *used(page).values()]))
