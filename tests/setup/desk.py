"""A person at the admin, sending files as the page's script does."""

import io
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def digest_in(answer):
    found = re.search(r'name="digest"\s+value="(\w+)"', answer.text)
    return found and found[1]


class Desk:
    def __init__(self, client):
        self.client = client

    def preview(self, subject, content, **options):
        address = "/admin/set-up/" + {"site": "site-file", "lif": "layout-file"}.get(subject, f"import/{subject}")
        file = SimpleUploadedFile("mine.csv", content.encode() if isinstance(content, str) else content)
        return self.client.post(address, {"file": file} | options)

    def load(self, subject, content, **options):
        preview = self.preview(subject, content, **options)
        assert digest_in(preview), preview.text
        answer = self.preview(subject, content, digest=digest_in(preview), **options)
        assert answer["Content-Type"] == "application/json", answer.text
        return preview

    def counts(self, subject, content, **options):
        answer = self.preview(subject, content, **options)
        assert "plan" in answer.context, answer.text
        return {name: count for name, count in answer.context["plan"].counts.items() if count}

    def causes(self, subject, content, **options):
        answer = self.preview(subject, content, **options)
        assert not digest_in(answer)
        return [answer.context["refusal"].detail] if "refusal" in answer.context else answer.context["faults"]

    def download(self, path):
        answer = self.client.get(f"/admin/set-up/{path}")
        assert answer.status_code == 200
        return answer.getvalue()
