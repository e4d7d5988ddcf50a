from django.db import migrations

from wes_core.db.migrating import rename_model_in_place


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial"), ("auth", "0012_alter_user_first_name_max_length")]

    operations = rename_model_in_place("core", "Pulse", "WorkerHeartbeat", "worker heartbeat")
