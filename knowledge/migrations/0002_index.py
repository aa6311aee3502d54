from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# Terms are made in Python, so each database only has to split them at the spaces.
WORD_INDEX = {
    "sqlite": [
        """CREATE VIRTUAL TABLE knowledge_words USING fts5
           (terms, content='knowledge_passage', content_rowid='id', tokenize='ascii')"""
    ],
    "postgresql": [
        """ALTER TABLE knowledge_passage ADD words tsvector
           GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED""",
        # Kept in the row, since ranking reads it for every match.
        "ALTER TABLE knowledge_passage ALTER words SET STORAGE MAIN",
        "ALTER TABLE knowledge_passage SET (toast_tuple_target = 8000)",
        "CREATE INDEX knowledge_words ON knowledge_passage USING gin (words)",
    ],
}


def create_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in WORD_INDEX[editor.connection.vendor]:
        editor.execute(statement)
    apps.get_model("knowledge", "IndexState").objects.create(pk=1)
    apps.get_model("knowledge", "Collection").objects.create(
        pk="00000000-0000-4000-8000-000000000001", name="General"
    )


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
