"""Django settings. docs/settings.md describes each variable that is read here."""

import os
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy

from ragchat import environment as env
from ragchat.base.keys import signing_key
from ragchat.inference.chat_config import MODEL_CLASSES, OPENAI_URL, ChatConfig

env.read_dotenv()

# Where things are stored

DATA_DIR = Path(env.text("RAGCHAT_DATA_DIR", "data")).expanduser().resolve()
MEDIA_ROOT = DATA_DIR / "uploads"
UPLOAD_STORAGE = env.text("RAGCHAT_STORAGE")
UPLOAD_OPTIONS = env.options("RAGCHAT_STORAGE_OPTIONS") if UPLOAD_STORAGE else {}
# By default boto3 sends checksums that S3 stores other than Amazon's refuse.
os.environ.setdefault("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
os.environ.setdefault("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_required")
STORAGES = {
    "default": {
        "BACKEND": UPLOAD_STORAGE or "django.core.files.storage.FileSystemStorage",
        "OPTIONS": UPLOAD_OPTIONS,
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
FILE_UPLOAD_HANDLERS = ["ragchat.base.uploads.SpooledUploads"]
LEDGER_DIR = Path(env.text("RAGCHAT_LEDGER_DIR", str(DATA_DIR / "ledger"))).expanduser().resolve()
MASTER_KEY = env.text("RAGCHAT_MASTER_KEY")
SECRET_KEY = lazy(signing_key, str)()  # lazy, so that reading the settings needs no store

# The profile

DATABASE_URL = env.url("DATABASE_URL", "postgresql", "postgres")
REDIS_URL = env.url("REDIS_URL", "redis", "rediss")
if bool(DATABASE_URL) != bool(REDIS_URL):
    raise ImproperlyConfigured(
        "Set both DATABASE_URL and REDIS_URL for the server profile, or neither for the embedded "
        f"one. {'REDIS_URL' if DATABASE_URL else 'DATABASE_URL'} is missing."
    )
EMBEDDED = not DATABASE_URL

DATABASES: dict[str, dict[str, Any]]
CACHES: dict[str, dict[str, Any]]
CHANNEL_LAYERS: dict[str, dict[str, Any]]
if EMBEDDED:
    DATABASES = {
        "default": {
            "ENGINE": "ragchat.base.sqlite",
            "NAME": DATA_DIR / "ragchat.sqlite3",
            "CONN_MAX_AGE": None,  # opening one costs ten queries' time, and nobody waits for it
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "cached_statements": 256,  # a turn and its memory work have over 100
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
            },
        }
    }
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "OPTIONS": {"MAX_ENTRIES": 100_000},
        }
    }
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
    CELERY_BROKER_URL = "memory://localhost/"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.02}
    # Without an event loop, a worker at its prefetch limit sleeps for seconds between jobs.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
else:
    from redis import ReadOnlyError

    _soon_given_up = {"socket_connect_timeout": 2, "socket_timeout": 2}  # nothing needs Redis
    DATABASES = {"default": environ.Env.db_url_config(DATABASE_URL)}
    DATABASES["default"]["ENGINE"] = "ragchat.base.postgresql"
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
        "min_size": 1,
        "max_size": env.whole_number("RAGCHAT_DATABASE_POOL", 20, least=3),
        "timeout": 10,
        "reconnect_timeout": 3,  # or its tries would be minutes apart by the end of a long outage
    }
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            # Which drops a connection to a server that has become a replica.
            "OPTIONS": {**_soon_given_up, "retry_on_error": [ReadOnlyError]},
        }
    }
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "ragchat.base.channel_layer.LastingLayer",
            # The layer blocks for 5 s at a time, which is also redis-py's default time-out.
            "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 15}]},
        }
    }
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT = "ragchat.base.broker:Transport"
    if REDIS_URL.startswith("rediss") and "ssl_" not in urlsplit(REDIS_URL).query:
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"}  # or kombu would trust anyone
    CELERY_BROKER_TRANSPORT_OPTIONS = {**_soon_given_up, "max_retries": 0}
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1

# Jobs

LEASE_SECONDS = env.number("RAGCHAT_LEASE_SECONDS", 20, least=2)
WORKER_THREADS = env.whole_number("RAGCHAT_WORKER_THREADS", 5, least=3)
WORKER_POOL = WORKER_THREADS + 6  # one each: attachments, imports, checks, syncs, Whisper, mail
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the sweep finds whatever the broker missed
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds * 4}}
    for task, seconds in {
        "knowledge.tasks.work_on_documents": LEASE_SECONDS / 4,
        "knowledge.tasks.sync_sources": LEASE_SECONDS / 2,
        "knowledge.tasks.sweep_files": LEASE_SECONDS,
        "conversations.tasks.work_on_memory": LEASE_SECONDS / 4,
        "conversations.tasks.queue_reading": LEASE_SECONDS,
        "conversations.tasks.read_attachments": LEASE_SECONDS / 4,
        "conversations.tasks.run_imports": LEASE_SECONDS / 4,
        "conversations.tasks.run_checks": LEASE_SECONDS / 4,
        "conversations.tasks.send_mail": LEASE_SECONDS / 2,
        "conversations.tasks.fetch_whisper": LEASE_SECONDS,
        "conversations.tasks.fail_abandoned_answers": LEASE_SECONDS / 2,
        "conversations.tasks.finish_erasures": LEASE_SECONDS / 2,
        "conversations.tasks.erase_expired": LEASE_SECONDS * 3,
        "conversations.tasks.embed_memory_again": 300,
        "conversations.tasks.announce_recipients": LEASE_SECONDS / 2,
        "conversations.tasks.keep_tallies": LEASE_SECONDS / 2,
    }.items()
}

# Sources

SOURCE_ROOTS = env.folders("RAGCHAT_SOURCE_ROOTS")
CRAWL_NETWORKS = env.networks("RAGCHAT_CRAWL_NETWORKS")

# Models

EMBEDDER = env.text("RAGCHAT_EMBEDDER")  # empty, an admin chooses
EMBEDDER_BASE_URL = env.url("RAGCHAT_EMBEDDER_BASE_URL", "http", "https")
EMBEDDER_API_KEY = env.text("RAGCHAT_EMBEDDER_API_KEY")
EMBEDDER_QUERY_INSTRUCTION = env.text("RAGCHAT_EMBEDDER_QUERY_INSTRUCTION")
ONE_PROVIDER = env.flag("RAGCHAT_ONE_PROVIDER")
RERANKER = env.text("RAGCHAT_RERANKER", "cross-encoder/ms-marco-MiniLM-L6-v2")
WHISPER = env.text("RAGCHAT_WHISPER")  # empty, an admin has a choice
MODEL_CACHE = Path(
    env.text("RAGCHAT_MODEL_CACHE", f"{env.text('XDG_CACHE_HOME', '~/.cache')}/ragchat")
).expanduser()
# A model that is connected in the admin takes these too, with its own address, key and name.
CHAT_OPTIONS = ChatConfig(
    base_url=env.url("OPENAI_BASE_URL", "http", "https") or OPENAI_URL,
    api_key=env.text("OPENAI_API_KEY"),
    model=env.text("OPENAI_MODEL"),
    context_tokens=env.whole_number("RAGCHAT_CONTEXT_TOKENS", 1024, least=1024)
    if env.text("RAGCHAT_CONTEXT_TOKENS")
    else None,
    model_class=env.choice("RAGCHAT_MODEL_CLASS", *MODEL_CLASSES)
    if env.text("RAGCHAT_MODEL_CLASS")
    else "",
    answer_tokens=env.whole_number("RAGCHAT_ANSWER_TOKENS", 1)
    if env.text("RAGCHAT_ANSWER_TOKENS")
    else None,
    reasoning_effort=env.text("RAGCHAT_REASONING_EFFORT"),
    max_tokens_parameter=env.text("RAGCHAT_MAX_TOKENS_PARAMETER"),
    temperature=env.number("RAGCHAT_TEMPERATURE", 0, least=0)
    if env.text("RAGCHAT_TEMPERATURE")
    else None,
    silence_seconds=env.number("RAGCHAT_MODEL_SILENCE_SECONDS", 120),
    deadline_seconds=env.number("RAGCHAT_MODEL_DEADLINE_SECONDS", 600),
    starts_in_reasoning=env.flag("RAGCHAT_MODEL_STARTS_IN_REASONING"),
)
CHAT = CHAT_OPTIONS if env.text("OPENAI_BASE_URL") or env.text("OPENAI_API_KEY") else None
REWRITE_SECONDS = env.number("RAGCHAT_REWRITE_SECONDS", 20, least=0)
REWRITE_MODEL = env.text("RAGCHAT_REWRITE_MODEL")
JUDGE: ChatConfig | None = None
if env.text("RAGCHAT_JUDGE_BASE_URL"):  # another host, which is never sent the chat model's key
    JUDGE = ChatConfig(
        base_url=env.url("RAGCHAT_JUDGE_BASE_URL", "http", "https"),
        api_key=env.text("RAGCHAT_JUDGE_API_KEY"),
        model=env.text("RAGCHAT_JUDGE_MODEL"),
    )
elif env.text("RAGCHAT_JUDGE_MODEL"):
    if CHAT is None:
        raise ImproperlyConfigured(
            "RAGCHAT_JUDGE_MODEL needs a server: set RAGCHAT_JUDGE_BASE_URL, or OPENAI_BASE_URL."
        )
    JUDGE = replace(CHAT, model=env.text("RAGCHAT_JUDGE_MODEL"), starts_in_reasoning=False)
PROMPT_TOKENS = env.whole_number("RAGCHAT_PROMPT_TOKENS", 32_000, least=768)
WINDOW_TOKENS = env.whole_number("RAGCHAT_WINDOW_TOKENS", 3000, least=0)
TOOL_SECONDS = env.number("RAGCHAT_TOOL_SECONDS", 20)
APPROVAL_SECONDS = env.number("RAGCHAT_APPROVAL_SECONDS", 600)

# Memory

WINDOW_TURNS = env.whole_number("RAGCHAT_WINDOW_TURNS", 10, least=2)
READING_PAUSE_SECONDS = env.number("RAGCHAT_READING_PAUSE_SECONDS", 5, least=0)
SUMMARY_THRESHOLD = env.whole_number("RAGCHAT_SUMMARY_THRESHOLD", 10, least=2)
SUMMARY_TOKENS = env.whole_number("RAGCHAT_SUMMARY_TOKENS", 350, least=50)
MEMORY_CACHE_MB = env.whole_number("RAGCHAT_MEMORY_CACHE_MB", 256)

# Limits

QUESTION_RATE = env.rate("RAGCHAT_RATE_LIMIT", "60/min")
LIMITS_ON = QUESTION_RATE is not None

# The web

DEBUG = env.flag("RAGCHAT_DEBUG")
PUBLIC_URL = env.site_url("RAGCHAT_URL")
_public = urlsplit(PUBLIC_URL)
PUBLIC_ORIGIN = f"{_public.scheme}://{_public.netloc.lower()}" if PUBLIC_URL else ""
PATH_PREFIX = _public.path
FORCE_SCRIPT_NAME = PATH_PREFIX or None
TRUSTED_PROXIES = env.networks("RAGCHAT_TRUSTED_PROXIES")
NAMED_HOSTS = env.words("RAGCHAT_ALLOWED_HOSTS") + ([_public.hostname] if _public.hostname else [])
ALLOWED_HOSTS = [*NAMED_HOSTS, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_ORIGIN] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{PATH_PREFIX}/"
# Django's default is a cookie that the whole host gets, whatever the prefix.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
SECURE_HSTS_SECONDS = 180 * 86400 if _public.scheme == "https" else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W008",  # only the proxy sees which requests are plain HTTP, so it redirects them
    "security.W005",  # HSTS for subdomains, and
    "security.W021",  # its preloading, would bind hosts that are not ragchat's
]
SESSION_COOKIE_NAME = "ragchat_session"  # cookies are shared by every port of localhost
CSRF_COOKIE_NAME = "ragchat_csrf"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "ragchat.server.error_pages.stale_form"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

INSTALLED_APPS = [
    "ragchat",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "ragchat.audit",
    "ragchat.accounts",
    "knowledge",
    "conversations",
    "conversations.assistants",
    "conversations.memory",
    "conversations.governance",
    "conversations.operations",
]
MIDDLEWARE = [
    "ragchat.base.requests.identify",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "ragchat.base.requests.never_store",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "ragchat.server.error_pages.ShowRefusals",
]
ROOT_URLCONF = "ragchat.urls"
_package = Path(__file__).parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the checkout's templates folder inside this package.
        "DIRS": [
            _package / "templates"
            if (_package / "templates").is_dir()
            else _package.parent / "templates"
        ],
        "APP_DIRS": True,  # for the admin's
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "ragchat.accounts.sessions.sign_in_mark",
                "ragchat.accounts.organisation.for_pages",
            ]
        },
    }
]
STATIC_URL = f"{PATH_PREFIX}/static/"
WHITENOISE_USE_FINDERS = True  # so that nobody has to run collectstatic
WHITENOISE_MAX_AGE = 60
# WhiteNoise's responses are read whole under ASGI, which is fine for a few small files.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
OIDC_ISSUER = env.issuer("RAGCHAT_OIDC_ISSUER")
OIDC_CLIENT_ID = env.text("RAGCHAT_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = env.text("RAGCHAT_OIDC_CLIENT_SECRET")
OIDC_NAME = env.text("RAGCHAT_OIDC_NAME", "single sign-on") if OIDC_ISSUER else ""
OIDC_LINKED_ONLY = env.flag("RAGCHAT_OIDC_LINKED_ONLY")
if bool(OIDC_ISSUER) != bool(OIDC_CLIENT_ID):
    raise ImproperlyConfigured(
        "Set both RAGCHAT_OIDC_ISSUER and RAGCHAT_OIDC_CLIENT_ID, or neither."
    )
OIDC_SCOPES = env.words("RAGCHAT_OIDC_SCOPES")
OIDC_GROUPS_CLAIM = env.text("RAGCHAT_OIDC_GROUPS_CLAIM")
OIDC_GROUP_NAMES = env.options("RAGCHAT_OIDC_GROUP_NAMES")
OIDC_ROLES_CLAIM = env.text("RAGCHAT_OIDC_ROLES_CLAIM")
OIDC_ADMINS = env.phrases("RAGCHAT_OIDC_ADMINS")
OIDC_STAFF = env.phrases("RAGCHAT_OIDC_STAFF")
if bool(OIDC_ROLES_CLAIM) != bool(OIDC_ADMINS or OIDC_STAFF):
    raise ImproperlyConfigured(
        "Set RAGCHAT_OIDC_ROLES_CLAIM together with RAGCHAT_OIDC_ADMINS or RAGCHAT_OIDC_STAFF."
    )
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "chat"
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "ragchat.accounts.authentication.BearerAuthentication",
        "ragchat.accounts.authentication.CookieAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "EXCEPTION_HANDLER": "ragchat.base.api.describe_error",
}
SPECTACULAR_SETTINGS = {
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,  # or a file would be described as its address
    "COMPONENT_SPLIT_PATCH": False,  # the forms say for themselves what is optional
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Email

_smtp = {
    "host": env.text("RAGCHAT_SMTP_HOST"),
    "port": env.whole_number("RAGCHAT_SMTP_PORT", 0, least=0),
    "security": env.choice("RAGCHAT_SMTP_SECURITY", "starttls", "tls", "none"),
    "username": env.text("RAGCHAT_SMTP_USERNAME"),
    "sender": env.text("RAGCHAT_SMTP_FROM"),
}
SMTP = _smtp if _smtp["host"] else None  # none, an admin may set a server
SMTP_PASSWORD = env.text("RAGCHAT_SMTP_PASSWORD")
if SMTP and not (PUBLIC_URL and re.fullmatch(r"[^\s@<>]+@[^\s@<>]+", str(SMTP["sender"]))):
    raise ImproperlyConfigured(
        "RAGCHAT_SMTP_HOST needs RAGCHAT_URL, for the links in mail, and RAGCHAT_SMTP_FROM, a "
        "plain address such as chat@example.org."
    )

# Watching it

METRICS_TOKEN = env.text("RAGCHAT_METRICS_TOKEN")
VARIABLES_READ = env.names_read  # for the check on misspelt ones
LOG_FORMAT = env.choice("RAGCHAT_LOG_FORMAT", "plain", "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "ragchat.base.logs.ContentFreeFormatter"},
        "json": {"()": "ragchat.base.logs.JsonFormatter"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "ragchat.activity": {"level": "INFO" if LOG_FORMAT == "json" else "WARNING"},
        "django.request": {"level": "ERROR"},
        # It warns, with the address, of each long answer whose client left, which is by design.
        "daphne.server": {"level": "ERROR"},
        "mcp": {"handlers": [], "propagate": False},  # it quotes messages that it cannot read
        # At debug level, which its own environment variable turns on, it logs prompts.
        "openai": {"handlers": [], "propagate": False},
    },
}
