"""Rows for any model, with every link filled in, so that a test can cover screens that it has never heard of."""

from datetime import UTC, datetime, timedelta
from itertools import count

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.contrib.auth.models import Group, User
from django.db import models
from django.urls import reverse

from dispatch.models import Device
from warehouse.services.floor import layout_changed
from wes_core.adminkit import OneRowAdmin

_numbers = count(1000)
SHAPES = {
    "phrase": {"text": "Some words", "values": {}},
    "record": {"steps": [{"action": "MOVE"}]},
    "commands": [{"message": {"action": "MOVE"}}],
    "row": "{}",
}


def screens():
    return admin.site._registry.items()


def lists():
    return [model for model, screen in screens() if not isinstance(screen, OneRowAdmin)]


def page_of(model, view, *keys):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=[quote(key) for key in keys])


def member_of(group):
    user = User.objects.create_user(group, password="correct horse battery")
    user.groups.add(Group.objects.get(name=group))
    return user


def _value(field):
    number = next(_numbers)
    if field.is_relation:
        return invent(field.related_model)
    if field.name in SHAPES:
        return SHAPES[field.name]
    if field.choices:
        return field.choices[0][0]
    if isinstance(field, models.DateField):
        return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(
            days=number / 20 if type(field) is not models.DateField else number
        )
    if isinstance(field, models.JSONField):
        return {"task_id": "1"}
    if isinstance(field, models.BooleanField):
        return False
    return f"X{number}" if isinstance(field, models.CharField | models.TextField) else number


def invent(model, **values):
    for field in model._meta.concrete_fields:
        is_link = field.is_relation and field.related_model is not model._meta.concrete_model
        is_needed = not (field.null or field.blank or field.has_default() or field.auto_created)
        if field.name not in values and (is_link or is_needed):
            values[field.name] = _value(field)
    if hasattr(model, "KIND"):
        values["kind"] = model.KIND
    row = model.objects.create(**values)
    if model is Device:
        layout_changed()
    return row
