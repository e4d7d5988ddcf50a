from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("dispatch", "0005_hold_and_rank_tasks"),
    ]

    operations = [
        migrations.AddField(
            model_name="device",
            name="container_types",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="The types that it takes. Left empty: all.",
                verbose_name="container types",
            ),
        ),
        migrations.AddField(
            model_name="step",
            name="by_batch",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="step",
            name="earlier_counts",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="expires"),
        ),
        migrations.AddField(
            model_name="step",
            name="receipt_line",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="receipt_ref",
            field=models.CharField(blank=True, default="", max_length=100, verbose_name="goods receipt"),
        ),
    ]
