from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("dispatch", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="device",
            name="was_heard",
            field=models.BooleanField(default=False, editable=False),
        ),
    ]
