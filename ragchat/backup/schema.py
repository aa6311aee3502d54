"""Drops and builds the tables, inside the one transaction of a restore."""

from collections.abc import Collection, Sequence

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model


def applied_migrations() -> list[str]:
    return sorted(f"{app}.{name}" for app, name in _applied())


def knows(migrations: Collection[str]) -> bool:
    return set(migrations) <= {f"{app}.{name}" for app, name in MigrationLoader(None).graph.nodes}


def has_table(model: type[Model]) -> bool:
    return model._meta.db_table in connection.introspection.table_names()


def is_up_to_date() -> bool:
    return set(MigrationLoader(None).graph.nodes) <= set(_applied())


def applied_models() -> Apps:
    """The models as this store's migrations left them, which may be an earlier release's."""
    return apps if is_up_to_date() else MigrationLoader(None).project_state(list(_applied())).apps


def drop_tables() -> None:
    """Ours, a later release's too, are named after their app. Others in the database stay."""
    labels = {"django", *apps.app_configs, *(app for app, _ in _applied())}
    prefixes = tuple(f"{label}_" for label in labels)
    cascade = "CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        # By name, so that a full-text table comes before the tables that it keeps for itself.
        for table in sorted(connection.introspection.table_names()):
            if table.startswith(prefixes):
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} {cascade}")


def migrate_to(migrations: Collection[str]) -> Apps:
    """Returns the models as those migrations leave them."""
    executor = _executor()
    every = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return executor.migrate([], [step for step in every if str(step[0]) in migrations]).apps


def migrate_to_latest() -> None:
    executor = _executor()
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)


def empty(models: Sequence[type[Model]]) -> None:
    """Of the first rows that migrations add."""
    with connection.cursor() as cursor:
        for model in models:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")


def settle(models: Sequence[type[Model]]) -> None:
    """Checks the loaded rows' references, and makes what each database derives from rows."""
    connection.check_constraints()
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models)):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute(f"ANALYZE {', '.join(quote(each._meta.db_table) for each in models)}")
            return
        cursor.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%USING fts5%'")
        for (table,) in cursor.fetchall():
            cursor.execute(f"INSERT INTO {quote(table)} ({quote(table)}) VALUES ('rebuild')")


def _applied() -> Collection[tuple[str, str]]:
    return MigrationRecorder(connection).applied_migrations()


def _executor() -> MigrationExecutor:
    def after_each(action: str, *context: object) -> None:
        # PostgreSQL will not alter a table while checks of its rows are waiting for the commit.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    return MigrationExecutor(connection, after_each)
