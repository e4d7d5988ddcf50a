import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polib
import pytest

from tests.support.sites import empties

ROOT = Path(__file__).parents[2]
CATALOGUE = Path("wes_site/locale/zh_Hans/LC_MESSAGES/django.po")
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[\d.]*[sdfgr%]|\{\w*\}")
CHINESE = {"Accept-Language": "zh-Hans"}


def entries(root=ROOT):
    return [entry for entry in polib.pofile(str(root / CATALOGUE)) if not entry.obsolete]


def key(entry):
    return entry.msgctxt or "", entry.msgid, entry.msgid_plural


def translations(entry):
    return list(entry.msgstr_plural.values()) or [entry.msgstr]


def placeholders(text):
    return sorted(PLACEHOLDER.findall(text))


def test_every_entry_is_translated_and_none_is_fuzzy():
    assert [entry.msgid for entry in entries() if entry.fuzzy or not all(translations(entry))] == []


def test_a_translation_has_the_placeholders_of_its_original():
    assert [
        entry.msgid
        for entry in entries()
        for text in translations(entry)
        if placeholders(text) != placeholders(entry.msgid_plural or entry.msgid)
    ] == []


def test_the_compiled_catalogue_is_current():
    compiled = polib.mofile(str(ROOT / CATALOGUE.with_suffix(".mo")))
    assert {key(entry): translations(entry) for entry in compiled} == {
        key(entry): translations(entry) for entry in entries()
    }, "Run: make messages"


@pytest.mark.skipif(not shutil.which("xgettext"), reason="GNU gettext is not installed.")
def test_every_marked_text_is_in_the_catalogue(tmp_path):
    copy = tmp_path / "source"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "benchmarks", "docs"))
    (copy / CATALOGUE).unlink()
    for module in copy.glob("wes_site/locale/*.py"):  # makemessages skips that folder.
        module.rename(copy / module.name)
    # Without our settings, so that it cannot find the real catalogue to write to.
    script = (
        "from django.conf import settings; from django.core.management import execute_from_command_line as run;"
        "settings.configure(LOCALE_PATHS=['wes_site/locale']); run(['django', 'makemessages', '--locale=zh_Hans'])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=copy, check=True)
    marked = {key(entry) for entry in entries(copy)}
    assert marked
    assert sorted(marked - {key(entry) for entry in entries()}) == [], "Run make messages, and translate these."


MARKERS = {"_", "gettext", "gettext_lazy", "gettext_noop", "ngettext", "ngettext_lazy", "pgettext", "pgettext_lazy"}


def hidden_from_extraction(source, known):
    """Extraction goes by the function's name, and takes only a literal text."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.alias(name=name, asname=str(alias)) if name in MARKERS and alias != "_":
                yield alias
            case ast.Assign(targets=[ast.Name(id=alias)], value=ast.Name(id=name) | ast.Attribute(attr=name)):
                if name in MARKERS and alias != "_":
                    yield alias
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[first, *_]) if name in MARKERS:
                is_unknown = isinstance(first, ast.Constant) and first.value not in known
                if is_unknown or isinstance(first, ast.JoinedStr | ast.BinOp | ast.IfExp):
                    yield ast.unparse(first)


@pytest.mark.parametrize(
    "source",
    [
        "from django.utils.translation import gettext_lazy as lazy",
        "t = translation.gettext",
        "_(f'{n} left')",
        "_('New')",
    ],
)
def test_each_way_of_hiding_a_text_is_found(source):
    assert list(hidden_from_extraction(source, known=()))


def test_no_text_is_hidden_from_extraction():
    known = {text for entry in entries() for text in (entry.msgid, entry.msgctxt)}
    packages = [marker.parent for marker in ROOT.glob("*/__init__.py") if marker.parent.name != "tests"]
    modules = [module for package in packages for module in package.rglob("*.py")]
    assert modules
    assert [(one.name, text) for one in modules for text in hidden_from_extraction(one.read_text(), known)] == []


def ask(plant, path, body=None):
    url, headers = f"/api/v1{path}", CHINESE | {"Authorization": f"Bearer {plant.tokens['supervisor']}"}
    if body is None:
        return plant.client.get(url, headers=headers).json()
    return plant.client.post(url, body, "application/json", headers=headers).json()


@pytest.fixture
def stranded(open_plant):
    """The plant, and a task that waits for its only vehicle, which is offline."""
    plant = open_plant(empties(1))
    plant.settle()
    plant.silent.add("V1")
    plant.run(11)
    task = plant.move("C1", "B1")
    plant.settle()
    return plant, task


def test_a_waiting_reason_is_chinese_and_keeps_its_codes(stranded):
    plant, task = stranded
    waiting = ask(plant, f"/tasks/{task}")["waiting"]
    assert (waiting["reason"], waiting["cause"]) == ("no_device", "offline")
    assert waiting["detail"].startswith("V1 已离线")


def test_a_stored_alarm_comes_in_the_language_of_each_reader(stranded):
    plant, _task = stranded
    [alarm] = ask(plant, "/alarms?open=true")["results"]
    assert alarm["kind"] == "device_offline"
    assert alarm["message"].startswith("V1 的心跳已中断")
    assert plant.all("/alarms?open=true")[0]["message"].startswith("V1 has stopped sending heartbeats")


def test_a_refusal_is_chinese_and_keeps_its_code(stranded):
    plant, _task = stranded
    body = {"ref": "again", "type": "move", "container_code": "C1", "end_point": "B1"}
    refusal = ask(plant, "/tasks", body)
    assert (refusal["status"], refusal["code"]) == plant.refusal("/tasks", body)
    assert refusal["detail"].startswith("C1 有未结束的任务")


@pytest.mark.parametrize(
    ("path", "chinese", "english"),
    [
        ("/admin/dispatch/task/", ["任务", "待派发", "筛选条件", "C1"], ["In the pool", "Type to search"]),
        ("/waiting", ["需人工处理", "V1 已离线"], ["Needs someone", "is offline"]),
        ("/admin/set-up/import/stock", ["导入库存"], ["Import stock", "A row for each SKU", "The oldest"]),
        ("/alarms", ["V1 的心跳已中断"], ["heartbeats"]),
    ],
)
def test_pages_are_chinese(stranded, admin_client, path, chinese, english):
    page = admin_client.get(path, headers=CHINESE).text
    assert [text for text in chinese if text not in page] == []
    assert [text for text in english if text in page] == []


def test_the_login_page_is_chinese(client, db):
    page = client.get("/admin/login/", headers=CHINESE).text
    assert "欢迎使用" in page
    assert "Welcome back" not in page
