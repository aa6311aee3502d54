import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ragchat.settings")
# The commands run Django's checks themselves.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("ragchat", include=["knowledge.tasks", "conversations.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
