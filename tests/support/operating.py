from conversations.operations.models import Experiment


def put_in_a_past_test(user):
    experiment = Experiment.objects.create(name="Past", tunings={"A": {}, "B": {}}, running=False)
    experiment.participants.create(owner=user, arm="A", answers=1)
