"""Celery's Redis transport, which outlasts a failover.

Celery takes a server that has become a replica for a fault of its own, and ends the worker.
"""

from typing import Any

import redis
from kombu.transport import redis as stock


class _Connection(redis.Connection):
    def read_response(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().read_response(*args, **kwargs)
        except redis.ResponseError as error:
            # The second is what a worker hears that was waiting at that moment.
            if not (isinstance(error, redis.ReadOnlyError) or str(error).startswith("UNBLOCKED")):
                raise
            # The address may lead to the new primary by now.
            self.disconnect()  # type: ignore[no-untyped-call]
            raise redis.ConnectionError(error) from error


class _SSLConnection(_Connection, redis.SSLConnection):
    pass


class _Channel(stock.Channel):
    connection_class, connection_class_ssl = _Connection, _SSLConnection


class Transport(stock.Transport):
    Channel = _Channel
