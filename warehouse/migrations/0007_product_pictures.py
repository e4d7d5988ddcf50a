import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("warehouse", "0006_stations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Picture",
            fields=[
                (
                    "sku",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="warehouse.sku",
                    ),
                ),
                ("jpeg", models.TextField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="sku",
            name="picture_digest",
            field=models.CharField(
                blank=True, db_index=True, default="", max_length=32, verbose_name="uploaded picture"
            ),
        ),
        migrations.AddField(
            model_name="writeoff",
            name="compartment",
            field=models.CharField(blank=True, default="", max_length=100),
        ),
    ]
