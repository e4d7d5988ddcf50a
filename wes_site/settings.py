import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wes_core import limits
from wes_site import environment, navigation
from wes_site.runtime import logs

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = environment.data_dir()
REDIS_URL = os.environ.get("REDIS_URL", "")
PUBLIC_ORIGIN = environment.public_origin()
SCRATCH = False

DEBUG = False
SECRET_KEY = environment.secret_key(DATA_DIR)
DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = []
if PUBLIC_ORIGIN:
    _host = str(urlsplit(PUBLIC_ORIGIN).hostname)
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_ORIGIN)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_ORIGIN.startswith("https:")
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES

INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "wes_core",
    "django.contrib.auth",  # After wes_core, which replaces two of its commands.
    "wes_core.events",
    "warehouse",
    "dispatch",
    "polling",
    "outbound",
    "ordersync",
    "wes_site.reports",
    "wes_site.forecast",
    "wes_site.runtime",
    "wes_site.dashboard",
    "wes_site.setup",
    "wes_site.simulator",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "wes_core.api.middleware.refuse_unreadable_addresses",
    "wes_site.middleware.show_site_time",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "wes_site.urls"
ASGI_APPLICATION = "wes_site.asgi.application"

# A wheel carries the templates inside the package.
_templates = PACKAGE_DIR / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates if _templates.is_dir() else PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Spares every installation a collectstatic step.

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
FORMAT_MODULE_PATH = "wes_site.formats"
TIME_ZONE = "UTC"
USE_TZ = True

# What lets a person see the shift pages, the timelines and the sockets.
FLOOR_PERMISSION = "dispatch.view_task"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # A shared terminal must not lock out the whole shift.
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "locked_out.html"
AXES_VERBOSE = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["wes_core.api.access.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["wes_core.api.access.HasRole"],
    "DEFAULT_PARSER_CLASSES": ["wes_core.api.parsers.BodyParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "wes_core.api.parsers.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "wes_core.api.pagination.AfterPagination",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "wes_core.api.spectacular_internals.Schema",
    "EXCEPTION_HANDLER": "wes_core.api.problems.answer_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Berthline",
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "wes_site.api_reference.hook.describe"],
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "ENUM_NAME_OVERRIDES": {
        "DeviceType": "dispatch.models.DeviceType",
        "ReportType": "dispatch.fleet.report_serializers.TYPES",
        "TaskType": "dispatch.tasks.serializers.TYPE_NAMES",
        "TaskStatus": "dispatch.states.Status",
        "StepStatus": "dispatch.states.StepStatus",
        "ToteStatus": "outbound.stations.models.ToteStatus",
        "ReceiptStatus": "outbound.receipts.models.ReceiptStatus",
        "DifferenceStatus": "warehouse.counts.models.DifferenceStatus",
        "OrderStatus": "outbound.orders.models.OrderStatus",
        "ForecastStatus": "wes_site.forecast.models.ForecastStatus",
    },
}

Q_CLUSTER: dict[str, Any] = {
    "name": "berthline",
    "orm": "default",  # The Redis broker loses the job of a killed worker.
    "queue_limit": 1,  # A job that waits in memory is using up its time to be run again in.
    "poll": 0.05,
    "timeout": 50,
    "retry": 60,
    "ack_failures": True,
    "save_limit": -1,
    "scheduler": False,  # It ticks only every 30 s, so the engine enqueues what falls due.
    "log_level": "WARNING",
}

UNFOLD = navigation.UNFOLD
LISTED_MODELS = navigation.LISTED_MODELS
LOGGING = logs.LOGGING
