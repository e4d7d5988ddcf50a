from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("polling", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="iotcard",
            name="failed_checks",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="pollingsettings",
            name="streaks",
            field=models.JSONField(default=dict, editable=False),
        ),
    ]
