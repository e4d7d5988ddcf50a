from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("events", "0002_webhook_sender_lease"),
    ]

    operations = [
        migrations.AddField(
            model_name="subscription",
            name="error",
            field=models.CharField(default="", editable=False, max_length=200),
        ),
        migrations.AddField(
            model_name="subscription",
            name="failing_since",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="subscription",
            name="old_secrets",
            field=models.JSONField(default=list, editable=False, verbose_name="replaced secrets"),
        ),
        migrations.AddField(
            model_name="subscription",
            name="paused_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="subscription",
            name="enabled",
            field=models.BooleanField(
                default=True,
                help_text="While this is off, its events wait for as long as the event log keeps them.",
                verbose_name="enabled",
            ),
        ),
    ]
