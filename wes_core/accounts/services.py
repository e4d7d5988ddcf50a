from typing import Any

from django.apps import apps as installed
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission, User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from wes_core.accounts.groups import GROUPS, lowest_group
from wes_core.accounts.models import ReadyGroup
from wes_core.errors import Conflict


def make_groups(apps: Any = installed, **signal: Any) -> None:
    """Gives each permission once. A group that the site has changed, renamed or deleted stays so."""
    try:
        apps.get_model("core", "ReadyGroup")
    except LookupError:  # Migrated only in part.
        return
    for app in installed.get_app_configs():
        create_permissions(app, verbosity=0, apps=apps)
    stored = Permission.objects.values_list("id", "content_type__app_label", "content_type__model", "codename")
    due: dict[str, int] = {}
    with transaction.atomic():
        for name in GROUPS:
            due |= {f"{app}.{code}": key for key, app, model, code in stored if lowest_group(app, model, code) == name}
            ready = ReadyGroup.objects.filter(name=name).first()
            ready = ready or ReadyGroup(name=name, group=Group.objects.get_or_create(name=name)[0])
            if ready.group:
                ready.group.permissions.add(*(due[code] for code in due.keys() - set(ready.given)))
            ready.given = sorted({*ready.given, *due})
            ready.save()


def let_members_log_in(instance: Any, action: str, reverse: bool, pk_set: Any, **signal: Any) -> None:
    """Django's login page admits only "staff"."""
    if action == "post_add":
        User.objects.filter(pk__in=pk_set if reverse else [instance.pk]).update(is_staff=True)
        if pk_set and not reverse:
            instance.is_staff = True


def end_sessions_of_inactive(instance: User, **signal: Any) -> None:
    """Called before a user is saved. Django only ignores such sessions, so reactivating would revive a stolen one."""
    if instance.pk and (not instance.is_active or User.objects.filter(pk=instance.pk, is_active=False).exists()):
        sessions = Session.objects.filter(expire_date__gt=timezone.now())
        theirs = [one.pk for one in sessions.iterator() if one.get_decoded().get(SESSION_KEY) == str(instance.pk)]
        Session.objects.filter(pk__in=theirs).delete()


def refuse_lockout(user: Any, permission: str) -> None:
    """Called after a change, inside its transaction."""
    if not User.objects.get(pk=user.pk).has_perm(permission):
        raise Conflict("own_access", _("This would take away your own access. Ask another administrator to do it."))
