from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("outbound", "0006_key_logged_orders_by_row"),
    ]

    operations = [
        migrations.AlterField(
            model_name="intakehold",
            name="reason",
            field=models.CharField(
                choices=[
                    ("restore", "It may have shipped since the backup that was restored"),
                    ("newer_version", "A newer version from its source is set aside"),
                    ("source_hold", "Its source does not want it shipped for now"),
                    ("shipped_at_source", "Its source says that it has been shipped"),
                    ("reduced_too_late", "Its source took something off it after picking began"),
                ],
                max_length=20,
                primary_key=True,
                serialize=False,
            ),
        ),
        migrations.AlterField(
            model_name="order",
            name="hold_reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("restore", "It may have shipped since the backup that was restored"),
                    ("newer_version", "A newer version from its source is set aside"),
                    ("source_hold", "Its source does not want it shipped for now"),
                    ("shipped_at_source", "Its source says that it has been shipped"),
                    ("reduced_too_late", "Its source took something off it after picking began"),
                ],
                max_length=20,
                verbose_name="reason for the hold",
            ),
        ),
    ]
