"""Each library's private names that Berthline relies on. A failure here names what an upgrade has moved."""

from operator import attrgetter

import pytest
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.http import HttpResponse
from django.utils.log import log_response
from django.utils.module_loading import import_string

from wes_core import django_internals
from wes_core.accounts.models import Token

RELIED_ON = {
    "wes_core/django_internals.py": {
        "django.db.models.base.ModelState": "adding db",
        "django.db.models.sql.compiler.SQLCompiler": "as_sql get_converters",
        "django.db.backends.base.base.BaseDatabaseWrapper": (
            "close_if_health_check_failed ensure_connection queries_logged wrap_database_errors"
        ),
        "django.db.backends.base.schema.BaseDatabaseSchemaEditor": "quote_value",
    },
    "wes_core/api/spectacular_internals.py": {"drf_spectacular.openapi.AutoSchema": "_get_response_bodies"},
    "wes_site/runtime/uvicorn_internals.py": {
        "uvicorn.Server": "handle_exit",
        "uvicorn.protocols.http.h11_impl.H11Protocol": "_unset_keepalive_if_required",
    },
    "wes_site/runtime/django_q_internals.py": {
        "django_q.brokers.orm.ORM": "dequeue delete",
        "django_q.cluster.Sentinel": "reincarnate",
        "django_q.conf.Conf": "POLL WORKERS",
    },
    "wes_site/runtime/http_threads.py": {"a2wsgi.wsgi.build_environ": "__call__"},
}


@pytest.mark.parametrize("module", RELIED_ON)
def test_the_names_are_where_this_module_expects_them(module):
    moved = [
        f"{owner}.{name}"
        for owner, names in RELIED_ON[module].items()
        for name in names.split()
        if not hasattr(import_string(owner), name)
    ]
    assert moved == [], f"A library has moved these. Adapt {module}."


@pytest.mark.parametrize(
    "rows",
    [
        Token.objects.all(),
        Token.objects.only("role"),
        Token.objects.values_list("name", "created_at"),
        Token.objects.values_list("role", flat=True),
    ],
    ids=["models", "only", "tuples", "flat"],
)
def test_a_compiled_query_gives_what_its_query_set_does(db, rows):
    Token.objects.create(name="erp", role="upstream")
    query = django_internals.CompiledQuery(rows.all(), connection)
    with connection.cursor() as cursor:
        cursor.execute(query.sql, query.params)
        assert query.shaped(cursor.fetchall()) == list(rows.all()), "Adapt wes_core/django_internals.py."


def test_an_instance_without_init_has_all_that_a_loaded_one_has(db):
    loaded = Token.objects.get(pk=Token.objects.create(name="erp", role="upstream").pk)
    columns = {field.attname: getattr(loaded, field.attname) for field in Token._meta.concrete_fields}
    made, state = django_internals.instance_without_init(Token, columns, True), attrgetter("_state.adding", "_state.db")
    assert (vars(made).keys(), state(made)) == (vars(loaded).keys(), state(loaded)), "Adapt django_internals.py."


def test_a_marked_response_is_not_logged(caplog):
    marked, plain = HttpResponse(status=503), HttpResponse(status=503)
    django_internals.keep_out_of_the_log(marked)
    log_response("marked", response=marked)
    log_response("plain", response=plain)
    assert caplog.messages == ["plain"], "Adapt wes_core/django_internals.py."


def test_a_connection_has_a_time_at_which_it_is_closed():
    assert hasattr(connections[DEFAULT_DB_ALIAS], "close_at"), "Adapt wes_core/django_internals.py."
