"""Sources of documents. Each turns its kind of input into lines of tokens."""

# The first of these settings that is given chooses the source. Without one, it is lines of text.
SOURCES = {
    "pairs": "pairs:Pairs",
    "group_by": "groups:Groups",
    "order_by": "groups:Groups",
    "field": "records:Records",
    "delimiter": "records:Baskets",
}
