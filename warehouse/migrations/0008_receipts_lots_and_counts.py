from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def join_lots(apps: Any, schema_editor: Any) -> None:
    """Going back, a batch has one row in a container again, as old as its oldest lot."""
    for name, amounts in (("Stock", ("qty", "reserved")), ("WriteOff", ("missing_qty",))):
        rows = apps.get_model("warehouse", name).objects
        for batch in rows.values("container", "sku", "batch").annotate(lots=models.Count("id")).filter(lots__gt=1):
            del batch["lots"]
            lots = rows.filter(**batch).order_by("received_at", "id")
            oldest, sums = lots[0].id, {field: sum(lots.values_list(field, flat=True)) for field in amounts}
            lots.exclude(id=oldest).delete()
            lots.update(**sums)


class Migration(migrations.Migration):
    dependencies = [
        ("warehouse", "0007_product_pictures"),
    ]

    operations = [
        migrations.CreateModel(
            name="CountDifference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sku", models.CharField(max_length=100, verbose_name="SKU")),
                ("batch", models.CharField(blank=True, max_length=100, verbose_name="batch")),
                ("by_batch", models.BooleanField(default=False, verbose_name="counted by batch")),
                ("recorded", models.PositiveBigIntegerField(verbose_name="recorded")),
                ("counted", models.PositiveIntegerField(verbose_name="counted")),
                ("counts", models.JSONField(verbose_name="all counts")),
                ("counted_by", models.CharField(blank=True, max_length=200, verbose_name="counted by")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("OPEN", "Awaits a supervisor"),
                            ("APPROVED", "Approved"),
                            ("REJECTED", "Rejected"),
                            ("SUPERSEDED", "Overtaken by a later change"),
                        ],
                        default="OPEN",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("decided_by", models.CharField(blank=True, max_length=200, verbose_name="decided by")),
                ("created_at", models.DateTimeField(verbose_name="created")),
            ],
            options={
                "verbose_name": "count difference",
                "verbose_name_plural": "count differences",
            },
        ),
        migrations.CreateModel(
            name="CountRecord",
            fields=[
                (
                    "container",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="count_record",
                        serialize=False,
                        to="warehouse.container",
                        verbose_name="container",
                    ),
                ),
                ("asked_at", models.DateTimeField(blank=True, null=True, verbose_name="count asked for")),
                ("sent_at", models.DateTimeField(blank=True, null=True, verbose_name="last sent to be counted")),
                ("counted_at", models.DateTimeField(blank=True, null=True, verbose_name="last counted")),
            ],
            options={
                "verbose_name": "container count",
                "verbose_name_plural": "container counts",
            },
        ),
        migrations.CreateModel(
            name="TotalsChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sku", models.CharField(max_length=100)),
                ("batch", models.CharField(blank=True, max_length=100)),
                ("qty", models.BigIntegerField(default=0)),
                ("reserved", models.BigIntegerField(default=0)),
                ("held", models.BigIntegerField(default=0)),
                ("expired", models.BigIntegerField(default=0)),
                ("at", models.DateTimeField(db_index=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.RemoveConstraint(
            model_name="stock",
            name="one_row_per_batch",
        ),
        migrations.RemoveConstraint(
            model_name="writeoff",
            name="one_write_off_per_batch",
        ),
        migrations.RunPython(migrations.RunPython.noop, join_lots),
        migrations.AddField(
            model_name="container",
            name="type",
            field=models.CharField(blank=True, default="", max_length=100, verbose_name="container type"),
        ),
        migrations.AddField(
            model_name="location",
            name="container_types",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="The types that it takes. Left empty: all.",
                verbose_name="container types",
            ),
        ),
        migrations.AddField(
            model_name="stock",
            name="expired",
            field=models.BooleanField(default=False, editable=False, verbose_name="expired"),
        ),
        migrations.AddField(
            model_name="stock",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="expires"),
        ),
        migrations.AddField(
            model_name="writeoff",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="writeoff",
            name="container",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="warehouse.container"
            ),
        ),
        migrations.AddIndex(
            model_name="stock",
            index=models.Index(fields=["container", "sku", "batch"], name="lots_by_container"),
        ),
        migrations.AddIndex(
            model_name="stock",
            index=models.Index(
                condition=models.Q(("expired", False), ("expires_at__isnull", False)),
                fields=["expires_at"],
                name="lots_to_expire",
            ),
        ),
        migrations.AddField(
            model_name="countdifference",
            name="container",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="warehouse.container",
                verbose_name="container",
            ),
        ),
        migrations.AddIndex(
            model_name="countrecord",
            index=models.Index(
                condition=models.Q(("asked_at__isnull", False)), fields=["asked_at"], name="counts_asked_for"
            ),
        ),
    ]
