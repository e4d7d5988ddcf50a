from django.db import migrations, models

import ordersync.models.sources


class Migration(migrations.Migration):
    dependencies = [
        ("ordersync", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="ordersource",
            name="error_path",
            field=models.CharField(
                blank=True,
                default="error || errors",
                help_text="A reply with a value here has failed, even with status 200.",
                max_length=200,
                validators=[ordersync.models.sources.validate_path],
                verbose_name="error",
            ),
        ),
        migrations.AddField(
            model_name="ordersource",
            name="hold_path",
            field=models.CharField(
                blank=True,
                default="",
                help_text="For example: status == 'UNPAID'",
                max_length=200,
                validators=[ordersync.models.sources.validate_path],
                verbose_name="not to be shipped yet",
            ),
        ),
        migrations.AddField(
            model_name="ordersource",
            name="method",
            field=models.CharField(
                choices=[("GET", "GET with a query"), ("POST", "POST with a JSON body")],
                default="GET",
                max_length=4,
                verbose_name="method",
            ),
        ),
        migrations.AddField(
            model_name="ordersource",
            name="request_template",
            field=models.TextField(
                blank=True,
                default="",
                help_text="The query or the body as a JSON object, with {from}, {to} and {page}. Left empty, the parameters below are sent.",
                max_length=10000,
                validators=[ordersync.models.sources.validate_template],
                verbose_name="request template",
            ),
        ),
        migrations.AddField(
            model_name="ordersource",
            name="row_per_line",
            field=models.BooleanField(
                default=False,
                help_text="The rows of an order are gathered in its field rows.",
                verbose_name="one row for each line",
            ),
        ),
        migrations.AddField(
            model_name="ordersource",
            name="shipped_path",
            field=models.CharField(
                blank=True,
                default="",
                max_length=200,
                validators=[ordersync.models.sources.validate_path],
                verbose_name="already shipped",
            ),
        ),
        migrations.AddField(
            model_name="ordersource",
            name="shipped_qty_path",
            field=models.CharField(
                blank=True,
                default="",
                max_length=200,
                validators=[ordersync.models.sources.validate_path],
                verbose_name="shipped quantity of a line",
            ),
        ),
        migrations.AddField(
            model_name="ordersource",
            name="total_path",
            field=models.CharField(
                blank=True,
                default="",
                max_length=200,
                validators=[ordersync.models.sources.validate_path],
                verbose_name="number of orders on all pages",
            ),
        ),
        migrations.AddField(
            model_name="part",
            name="more_expected",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="part",
            name="url",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="slice",
            name="given_up",
            field=models.BooleanField(default=False, verbose_name="given up"),
        ),
        migrations.AddField(
            model_name="syncedorder",
            name="hold",
            field=models.CharField(
                blank=True,
                choices=[
                    ("restore", "It may have shipped since the backup that was restored"),
                    ("newer_version", "A newer version from its source is set aside"),
                    ("source_hold", "Its source does not want it shipped for now"),
                    ("shipped_at_source", "Its source says that it has been shipped"),
                    ("reduced_too_late", "Its source took something off it after picking began"),
                ],
                default="",
                max_length=20,
                verbose_name="reason for the hold",
            ),
        ),
        migrations.AlterField(
            model_name="ordersource",
            name="next_path",
            field=models.CharField(
                default="next",
                max_length=200,
                validators=[ordersync.models.sources.validate_path],
                verbose_name="next cursor or address",
            ),
        ),
        migrations.AlterField(
            model_name="ordersource",
            name="paging",
            field=models.CharField(
                choices=[
                    ("cursor", "By cursor"),
                    ("page", "By page number"),
                    ("offset", "By offset"),
                    ("link", "By Link header"),
                    ("url", "By an address in the reply"),
                    ("none", "All in one reply"),
                ],
                default="cursor",
                max_length=10,
                verbose_name="paging",
            ),
        ),
    ]
