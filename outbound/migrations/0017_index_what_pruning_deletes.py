import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("dispatch", "0006_receipts_lots_and_counts"),
        ("outbound", "0016_put_back_into_the_compartment"),
        ("warehouse", "0008_receipts_lots_and_counts"),
    ]

    operations = [
        migrations.AlterField(
            model_name="allocation",
            name="line",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="outbound.orderline",
                verbose_name="order line",
            ),
        ),
        migrations.AddIndex(
            model_name="allocation",
            index=models.Index(
                condition=models.Q(("tote__isnull", False)), fields=["tote"], name="allocations_by_tote"
            ),
        ),
        migrations.AddIndex(
            model_name="putback",
            index=models.Index(condition=models.Q(("tote__isnull", False)), fields=["tote"], name="put_backs_by_tote"),
        ),
    ]
