import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from tests.setup.desk import Desk


@pytest.fixture
def desk(admin_client):
    return Desk(admin_client)


@pytest.fixture
def desk_with(db):
    def log_in(*permissions):
        user = User.objects.create_user(f"clerk{User.objects.count()}", is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        client = Client()
        client.force_login(user)
        return Desk(client)

    return log_in
