import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0005_receipts_lots_and_counts"),
    ]

    operations = [
        migrations.AddField(
            model_name="site",
            name="keep_history_days",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Older ones are deleted for good. Their keys stay, so none is taken twice. Left empty: for ever.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(14),
                    django.core.validators.MaxValueValidator(36500),
                ],
                verbose_name="keep finished orders and archived tasks (days)",
            ),
        ),
        migrations.CreateModel(
            name="PrunedKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=10)),
                ("key", models.CharField(max_length=100)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("was_canceled", models.BooleanField(default=False)),
            ],
            options={
                "default_permissions": (),
                "constraints": [models.UniqueConstraint(fields=("kind", "key"), name="pruned_once")],
            },
        ),
    ]
