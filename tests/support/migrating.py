"""Django takes seconds to work out the migrations' SQL, so each process has it do so once."""

from django.db import connection

_worked_out = {}


def remembering_sql(migrate_to):
    """For a database with no tables, on which the same migrations always run the same SQL."""

    def run(migrations):
        key, statements = frozenset(migrations), []

        def record(execute, sql, params, many, context):
            statements.append((sql, list(params) if many else params, many))
            return execute(*statements[-1], context)

        if key not in _worked_out:
            with connection.execute_wrapper(record):
                _worked_out[key] = migrate_to(migrations), statements
        else:
            with connection.cursor() as cursor:
                for sql, params, many in _worked_out[key][1]:
                    (cursor.executemany if many else cursor.execute)(sql, params)
        return _worked_out[key][0]

    return run
