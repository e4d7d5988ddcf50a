"""Operations that migrations share."""

from typing import Any

from django.db import migrations


def rename_model_in_place(app: str, old: str, new: str, name: str) -> list[Any]:
    """The table stays as it is, and whoever had the model's permissions keeps them. `name` is the verbose one."""

    def rename_permissions(apps: Any, editor: Any) -> None:
        permissions = apps.get_model("auth", "Permission").objects.filter(content_type__app_label=app)
        for verb in ("add", "change", "delete", "view"):
            renamed = {"codename": f"{verb}_{new.lower()}", "name": f"Can {verb} {name}"}
            permissions.filter(codename=f"{verb}_{old.lower()}").update(**renamed)

    return [
        migrations.AlterModelTable(old, f"{app}_{old.lower()}"),
        migrations.RenameModel(old, new),
        migrations.AlterModelOptions(new, {"verbose_name": name, "verbose_name_plural": f"{name}s"}),
        migrations.RunPython(rename_permissions, migrations.RunPython.noop),
    ]
