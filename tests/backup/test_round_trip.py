from django.core.management import call_command

from ragchat.base.keys import master_key


def test_a_backup_is_restored_into_a_new_store(member, add_documents, new_store, tmp_path):
    add_documents({"hours.txt": "The shop opens at nine."})
    member.start(title="Kettles")
    call_command("backup", tmp_path / "backup.zip")
    store = new_store(master_key())
    store.run("restore", "--yes", tmp_path / "backup.zip")
    assert store.read("[each.title for each in Conversation.objects.all()]") == ["Kettles"]
    assert store.uploads() == [b"The shop opens at nine."]
