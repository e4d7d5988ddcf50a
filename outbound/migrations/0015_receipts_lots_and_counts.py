import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("dispatch", "0006_receipts_lots_and_counts"),
        ("outbound", "0014_urgency"),
        ("warehouse", "0008_receipts_lots_and_counts"),
    ]

    operations = [
        migrations.AddField(
            model_name="allocation",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="expires"),
        ),
        migrations.AddField(
            model_name="putback",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="expires"),
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ref", models.CharField(max_length=100, unique=True, verbose_name="reference")),
                ("fingerprint", models.CharField(editable=False, max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("OPEN", "Open"),
                            ("COMPLETED", "Completed"),
                            ("CLOSED", "Closed short"),
                            ("CANCELED", "Cancelled"),
                        ],
                        default="OPEN",
                        max_length=10,
                        verbose_name="status",
                    ),
                ),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("finished_at", models.DateTimeField(blank=True, null=True, verbose_name="finished")),
                (
                    "end_point",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="warehouse.location",
                        verbose_name="end point",
                    ),
                ),
                (
                    "station",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="warehouse.location",
                        verbose_name="station",
                    ),
                ),
            ],
            options={
                "verbose_name": "goods receipt",
                "verbose_name_plural": "goods receipts",
            },
        ),
        migrations.CreateModel(
            name="ReceiptLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line_no", models.PositiveIntegerField(verbose_name="number")),
                ("sku", models.CharField(max_length=100, verbose_name="SKU")),
                ("batch", models.CharField(blank=True, default="", max_length=100, verbose_name="batch")),
                ("expires_at", models.DateTimeField(blank=True, null=True, verbose_name="expires")),
                ("qty", models.PositiveIntegerField(verbose_name="quantity")),
                ("put_qty", models.PositiveBigIntegerField(default=0, verbose_name="put in")),
                ("full_containers", models.JSONField(default=list, editable=False)),
                ("is_open", models.BooleanField(default=True, verbose_name="open")),
                (
                    "container",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="warehouse.container",
                        verbose_name="container",
                    ),
                ),
                (
                    "receipt",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lines",
                        to="outbound.receipt",
                        verbose_name="goods receipt",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="dispatch.task",
                        verbose_name="task",
                    ),
                ),
            ],
            options={
                "verbose_name": "receipt line",
                "verbose_name_plural": "receipt lines",
                "ordering": ["receipt_id", "line_no"],
            },
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["status", "id"], name="receipts_by_status"),
        ),
        migrations.AddIndex(
            model_name="receiptline",
            index=models.Index(condition=models.Q(("is_open", True)), fields=["receipt"], name="open_receipt_lines"),
        ),
        migrations.AddConstraint(
            model_name="receiptline",
            constraint=models.UniqueConstraint(fields=("receipt", "line_no"), name="one_receipt_line_per_number"),
        ),
    ]
