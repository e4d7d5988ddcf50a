from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_worker_heartbeat"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="controllers",
            field=models.JSONField(blank=True, null=True, verbose_name="controllers"),
        ),
    ]
