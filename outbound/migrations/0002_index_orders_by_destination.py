from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("outbound", "0001_initial"),
        ("warehouse", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="order",
            name="orders_by_rank",
        ),
        migrations.AddIndex(
            model_name="order",
            index=models.Index(
                fields=["status", "destination", "-priority", "created_at", "id"], name="orders_by_destination"
            ),
        ),
    ]
