"""What an admin sets. It must be undone, since every test shares the store and its servers."""

import time

from conversations.operations import live
from conversations.operations.models import Experiment, ModelConnection


def reach_every_process():
    time.sleep(live.LOOK_SECONDS + 1)


def back_to_usual():
    stopped = Experiment.objects.filter(running=True).update(running=False)
    disconnected, _ = ModelConnection.objects.all().delete()
    live.refresh()
    if stopped or disconnected:
        reach_every_process()


def put_in_a_past_test(user):
    experiment = Experiment.objects.create(name="Past", tunings={"A": {}, "B": {}}, running=False)
    experiment.participants.create(owner=user, arm="A", answers=1)
