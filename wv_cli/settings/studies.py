"""What the commands and the Python functions of the studies both need before any work."""

from wv_cli.settings.declarations import declared
from wv_cli.settings.reading import TABLES
from wv_cli.settings.training import Settings

REPLICATES = 20
FALSE_DISCOVERY_RATE = 0.05
RESAMPLES, CONFIDENCE = 10_000, 0.95
# A study passes on the settings of `train`, but for those about one long run, labels or pairs.
STUDY_SETTINGS = [
    name
    for name, each in declared(Settings).items()
    if each.group not in (*(declared(Settings)[n].group for n in ("checkpoint", "label")), TABLES)
    and name != "folder_labels"
]
