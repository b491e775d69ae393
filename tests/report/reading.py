"""What a reader gets from a page: its downloads, and what it prints."""

from io import BytesIO

from pypdf import PdfReader


def downloaded(page, selector):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.suggested_filename, BytesIO(started.value.path().read_bytes())


def squeezed(text):
    return "".join(text.split())


def printed(page):
    """Return the text on the sheets of an A4 print, without spaces, since cells wrap."""
    seen = []

    def keep_if_on_the_sheet(text, matrix, text_matrix, *_):
        if matrix[0] * text_matrix[4] + matrix[4] < sheet.mediabox.width:
            seen.append(text)

    for sheet in PdfReader(BytesIO(page.pdf(format="A4"))).pages:
        sheet.extract_text(visitor_text=keep_if_on_the_sheet)
    return squeezed("".join(seen))
