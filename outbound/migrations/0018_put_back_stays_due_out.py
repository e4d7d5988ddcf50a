from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("outbound", "0017_index_what_pruning_deletes"),
    ]

    operations = [
        migrations.AddField(
            model_name="allocation",
            name="outbound_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="due out"),
        ),
        migrations.AddField(
            model_name="putback",
            name="outbound_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="due out"),
        ),
    ]
