import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("outbound", "0007_hold_orders_for_their_source"),
        ("warehouse", "0004_products_and_compartments"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Handover",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False, verbose_name="receipt number")),
                ("cart_scanned", models.BooleanField(default=False, verbose_name="cart scanned")),
                ("seal_no", models.CharField(blank=True, default="", max_length=100, verbose_name="seal number")),
                ("crew", models.CharField(blank=True, default="", max_length=100, verbose_name="crew")),
                ("stock", models.JSONField(default=list, verbose_name="stock")),
                ("recorded_by", models.CharField(max_length=200, verbose_name="recorded by")),
                ("clerk_name", models.CharField(blank=True, max_length=200, verbose_name="clerk")),
                ("approved_by", models.CharField(blank=True, max_length=200, verbose_name="approved by")),
                ("handed_over_at", models.DateTimeField(null=True, verbose_name="handed over")),
                ("returned_at", models.DateTimeField(null=True, verbose_name="returned")),
                ("returned_by", models.CharField(blank=True, max_length=200, verbose_name="return recorded by")),
                (
                    "return_seal_no",
                    models.CharField(blank=True, default="", max_length=100, verbose_name="seal number on return"),
                ),
                (
                    "return_crew",
                    models.CharField(blank=True, default="", max_length=100, verbose_name="crew on return"),
                ),
                ("return_note", models.CharField(blank=True, max_length=500, verbose_name="note")),
            ],
            options={
                "verbose_name": "handover",
                "verbose_name_plural": "handovers",
                "permissions": [("approve_handover", "Can approve a handover as the second person")],
                "default_permissions": ["view", "change"],
            },
        ),
        migrations.RemoveConstraint(
            model_name="plannedline",
            name="line_once_per_plan",
        ),
        migrations.AddField(
            model_name="deliverysettings",
            name="require_approval",
            field=models.BooleanField(
                default=False,
                help_text="The cart stays at its berth until somebody else has approved the handover.",
                verbose_name="require a second person's approval",
            ),
        ),
        migrations.AddField(
            model_name="deliverysettings",
            name="require_cart_scan",
            field=models.BooleanField(
                default=False, help_text="At a handover and at a return.", verbose_name="require the cart's scan"
            ),
        ),
        migrations.AddField(
            model_name="deliverysettings",
            name="require_crew",
            field=models.BooleanField(
                default=False, help_text="At a handover and at a return.", verbose_name="require the crew's identity"
            ),
        ),
        migrations.AddField(
            model_name="deliverysettings",
            name="require_seal",
            field=models.BooleanField(default=False, help_text="At a handover.", verbose_name="require a seal number"),
        ),
        migrations.AddField(
            model_name="plannedline",
            name="trip_no",
            field=models.PositiveIntegerField(default=1, verbose_name="trip"),
        ),
        migrations.AddConstraint(
            model_name="plannedline",
            constraint=models.UniqueConstraint(fields=("plan", "line", "trip_no"), name="trip_once_per_plan"),
        ),
        migrations.AddField(
            model_name="handover",
            name="clerk",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="handover",
            name="trip",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="handover",
                to="outbound.plannedline",
                verbose_name="line",
            ),
        ),
        migrations.AddIndex(
            model_name="handover",
            index=models.Index(condition=models.Q(("returned_at", None)), fields=["id"], name="open_handovers"),
        ),
    ]
