"""How one line of a delimited file splits into cells."""

import csv
import re
from typing import NamedTuple

from wv_cli.runtime.errors import DataError
from wv_cli.runtime.wording import some_of
from wv_cli.settings.reading import SPACES

Cells = list[str]

LONGEST_RECORD = 1 << 27  # characters
_BETWEEN_SPACES = re.compile(r"[^ \t]+")
_QUOTED_OR_BETWEEN_SPACES = re.compile(r'"(?![ \t])((?:[^"]|"")*+)"(?![^ \t])|([^ \t]+)')


class Dialect(NamedTuple):
    delimiter: str  # SPACES, one character, or several, whose fields hold no line end
    quoted: bool = True

    def cells(self, line: str) -> Cells:
        """Return the cells of one line. A lone quote is text."""
        if not (self.quoted and '"' in line):
            if self.delimiter == SPACES:
                return _BETWEEN_SPACES.findall(line)
            return line.split(self.delimiter) if line else []
        if self.delimiter == SPACES:
            found = _QUOTED_OR_BETWEEN_SPACES.findall(line)
            return [bare or enclosed.replace('""', '"') for enclosed, bare in found]
        if len(self.delimiter) > 1:
            between = re.escape(self.delimiter)
            found = re.findall(rf'(?:"((?:[^"]|"")*+)"|(.*?)){between}', line + self.delimiter)
            return [bare or enclosed.replace('""', '"') for enclosed, bare in found]
        if line.count('"') % 2:
            return line.split(self.delimiter)
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
        try:
            return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise DataError(f"{some_of([line])} is no row of a table ({error})") from error
