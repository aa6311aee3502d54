"""Django's PostgreSQL backend, with time limits, and a pool that is whole as soon as it can be.

The pool's own check replaces dead connections one at a time and waits twice as long after each, so
requests would go on timing out well after a restart.
"""

from typing import Any

import psycopg
from django.db.backends.postgresql import base

from ragchat.base.locks import as_options


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        return params | {"options": as_options(params.get("options", ""))}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection: Any = super().get_new_connection(conn_params)
        if pool := self.pool:
            try:
                pool.check_connection(connection)
            except psycopg.OperationalError:
                pool.putconn(connection)
                pool.drain()
                return super().get_new_connection(conn_params)
        return connection
