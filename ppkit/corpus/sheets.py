"""The one sheet of an xlsx workbook that holds documents."""

import io
import re
import zipfile
from collections.abc import Sequence

from ppkit.corpus.cells import Rows, Table, collect, filled
from ppkit.corpus.corpus import listing
from ppkit.corpus.header import header_place, known_names, under_header
from ppkit.corpus.limits import check_limit

# Streaming a sheet, openpyxl reports neither of these.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NEVER_CALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def read_sheet(name: str, data: bytes, wanted: Sequence[str], header: bool | None) -> Table:
    import openpyxl
    from openpyxl.utils.escape import unescape

    sheets = {}
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_limit(f"{name}, unpacked,", sum(m.file_size for m in archive.infolist()), "bytes")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # the stated size is often wrong
            rows = [list(map(unescape, row)) for row in collect(name, sheet.values)]
            if any(map(filled, rows)):
                sheets[sheet.title] = rows, archive.read(sheet._worksheet_path)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"{name} is damaged, or not an xlsx workbook") from error
    heads = {title: rows[header_place(rows, wanted)] for title, (rows, _) in sheets.items()}
    tables = [title for title, head in heads.items() if known_names(head, wanted)]
    if len(tables := tables or list(sheets)) > 1:
        raise ValueError(f"{name} has tables on several sheets ({listing(tables)}); keep one")
    rows, xml = sheets[tables[0]] if tables else ([], b"")
    for cells in _MERGED.findall(xml):
        _fill_down(rows, *openpyxl.utils.range_boundaries(cells.decode()))
    while rows and not any(rows[-1]):  # cells that are only formatted
        rows.pop()
    table = under_header(name, rows, wanted, header)
    if formulas := len(_NEVER_CALCULATED.findall(xml)):
        note = f"formulas with no stored value, read as empty: {formulas} (save it from Excel)"
        return table._replace(notes=[*table.notes, note])
    return table


def _fill_down(rows: Rows, left: int, top: int, _: int, bottom: int) -> None:
    """A merged cell's value belongs to each of its rows that holds anything else."""
    value = "".join(rows[top - 1][left - 1 : left]) if top <= len(rows) else ""
    for row in filter(filled, rows[top:bottom]):
        row += [""] * (left - len(row))
        row[left - 1] = value
