"""How a label is spelled: a plain name, or a `CATEGORY_ATTRIBUTE` pair."""

from collections.abc import Collection


def are_pairs(labels: Collection[str]) -> bool:
    """Tells whether a corpus's labels are pairs; one plain name makes `THANK_YOU` a name too."""
    return bool(labels) and all("_" in label for label in labels)


def split_pair(label: str) -> tuple[str, str]:
    """Returns (category, attribute): "QST_HOW_MUCH" gives ("QST", "HOW_MUCH")."""
    category, _, attribute = label.partition("_")
    return category, attribute
