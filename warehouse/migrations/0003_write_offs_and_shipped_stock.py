import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("warehouse", "0002_arrival"),
    ]

    operations = [
        migrations.AddField(
            model_name="stock",
            name="shipped_for",
            field=models.CharField(blank=True, editable=False, max_length=100),
        ),
        migrations.CreateModel(
            name="WriteOff",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sku", models.CharField(max_length=100)),
                ("batch", models.CharField(blank=True, max_length=100)),
                ("received_at", models.DateTimeField()),
                ("outbound_at", models.DateTimeField(null=True)),
                ("missing_qty", models.PositiveIntegerField(default=0)),
                ("count_due", models.BooleanField(default=False)),
                ("at", models.DateTimeField()),
                (
                    "container",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="warehouse.container",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        condition=models.Q(("count_due", True)), fields=["container"], name="write_offs_to_count"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("container", "sku", "batch"), name="one_write_off_per_batch")
                ],
            },
        ),
    ]
