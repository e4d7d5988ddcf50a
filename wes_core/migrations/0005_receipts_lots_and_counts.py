import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0004_charging_and_stopping"),
    ]

    operations = [
        migrations.AddField(
            model_name="site",
            name="count_approval_above",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="A larger difference waits for a supervisor. Left empty: none does.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000000),
                ],
                verbose_name="approve count differences above (units)",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="count_every_days",
            field=models.FloatField(
                blank=True,
                help_text="In time that orders leave free, the longest uncounted first. Left empty: only when asked.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(3650),
                ],
                verbose_name="count each container every (days)",
            ),
        ),
    ]
