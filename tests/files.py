"""Making zip files, workbooks and Darwin Core Archives."""

import io
import zipfile

import openpyxl

DWC = "http://rs.tdwg.org/dwc/terms"


def zipped(**members):
    """A zip file's bytes. The keyword `meta_xml` gives the member meta.xml."""
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "."), text)
    return content.getvalue()


def rezipped(content, member, change):
    """A zip file's bytes, with `change` applied to those of one member."""
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return changed.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def described(tag, kind, name, *terms, default=""):
    """The element of meta.xml for one file, whose first column is its id and whose others are `terms`."""
    fields = "".join(f'<field index="{n}" term="{DWC}/{term}"/>' for n, term in enumerate(terms, 1))
    link = "id" if tag == "core" else "coreid"
    return (
        f'<{tag} encoding="UTF-8" fieldsTerminatedBy="," fieldsEnclosedBy="&quot;" rowType="{DWC}/{kind}">'
        f'<files><location>{name}</location></files><{link} index="0"/>{fields}{default}</{tag}>'
    )


def meta(*parts):
    return f'<archive xmlns="http://rs.tdwg.org/dwc/text/">{"".join(parts)}</archive>'
