"""A table's rows as batches that JSON can hold, and back, whatever the database."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.db import transaction
from django.db.models import Model, QuerySet

ROWS_PER_BATCH = 500


def tables(registry: Apps = apps) -> dict[str, type[Model]]:
    every = registry.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in every if model._meta.managed and not model._meta.proxy}


def batches_of(chosen: QuerySet[Any]) -> Iterator[dict[str, Any]]:
    columns = [field.attname for field in chosen.model._meta.local_concrete_fields]
    rows = chosen.order_by().values_list(*columns).iterator(ROWS_PER_BATCH)
    while batch := list(islice(rows, ROWS_PER_BATCH)):
        yield {"model": chosen.model._meta.label_lower, "columns": columns, "rows": batch}


def insert_rows(model: type[Model], columns: list[str], rows: list[list[Any]]) -> None:
    """Not `bulk_create`, which would stamp `auto_now` fields afresh."""
    by_name = {field.attname: field for field in model._meta.local_concrete_fields}
    fields, database = [by_name[name] for name in columns], transaction.get_connection()
    values = [
        field.get_db_prep_save(field.to_python(value), database)
        for row in rows
        for field, value in zip(fields, row, strict=True)
    ]
    names, marks = ", ".join(f'"{field.column}"' for field in fields), f"({', '.join(['%s'] * len(fields))})"
    with database.cursor() as cursor:
        cursor.execute(
            f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES {", ".join([marks] * len(rows))}', values
        )
