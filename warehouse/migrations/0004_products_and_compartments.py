import django.db.models.deletion
from django.db import migrations, models

import wes_core.db.fields


class Migration(migrations.Migration):
    dependencies = [
        ("warehouse", "0003_write_offs_and_shipped_stock"),
    ]

    operations = [
        migrations.CreateModel(
            name="Sku",
            fields=[
                (
                    "sku",
                    models.CharField(
                        max_length=100,
                        primary_key=True,
                        serialize=False,
                        validators=[wes_core.db.fields.validate_code],
                        verbose_name="SKU",
                    ),
                ),
                ("name", models.CharField(blank=True, default="", max_length=500, verbose_name="name")),
                ("unit", models.CharField(blank=True, default="", max_length=100, verbose_name="unit")),
                ("barcodes", models.JSONField(blank=True, default=list, verbose_name="barcodes")),
                (
                    "image_url",
                    models.CharField(
                        blank=True,
                        default="",
                        max_length=2000,
                        validators=[wes_core.db.fields.validate_http_url],
                        verbose_name="address of a picture",
                    ),
                ),
            ],
            options={
                "verbose_name": "product",
                "verbose_name_plural": "products",
            },
        ),
        migrations.AddField(
            model_name="stock",
            name="compartment",
            field=models.CharField(blank=True, default="", max_length=100, verbose_name="compartment"),
        ),
        migrations.CreateModel(
            name="Barcode",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                (
                    "sku",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="warehouse.sku"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
