from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("outbound", "0015_receipts_lots_and_counts")]

    operations = [
        migrations.AddField(
            model_name=model,
            name="compartment",
            field=models.CharField(blank=True, default="", max_length=100, verbose_name="compartment"),
        )
        for model in ("allocation", "putback")
    ]
