from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("outbound", "0003_cancel_and_supersede_plans"),
        ("warehouse", "0002_arrival"),
    ]

    operations = [
        migrations.CreateModel(
            name="IntakeHold",
            fields=[
                (
                    "reason",
                    models.CharField(
                        choices=[("restore", "It may have shipped since the backup that was restored")],
                        max_length=20,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.RemoveIndex(
            model_name="order",
            name="orders_by_destination",
        ),
        migrations.AddField(
            model_name="order",
            name="held",
            field=models.BooleanField(default=False, verbose_name="held"),
        ),
        migrations.AddField(
            model_name="order",
            name="hold_reason",
            field=models.CharField(
                blank=True,
                choices=[("restore", "It may have shipped since the backup that was restored")],
                max_length=20,
                verbose_name="reason for the hold",
            ),
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(
                condition=models.Q(("held", False)),
                fields=["status", "destination", "-priority", "created_at", "id"],
                name="orders_by_destination",
            ),
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(condition=models.Q(("held", True)), fields=["id"], name="held_orders"),
        ),
    ]
