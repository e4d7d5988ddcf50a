from django.contrib.auth.models import Permission, User
from django.test import Client


def person(*permissions):
    """A client that is logged in as staff with only these permissions."""
    user = User.objects.create_user(f"person-{User.objects.count()}", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client = Client()
    client.force_login(user)
    return client
