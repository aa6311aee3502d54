import pytest

from tests.support.bucket import Bucket

pytestmark = pytest.mark.slow


def test_a_backup_takes_uploads_from_a_folder_to_a_bucket_and_back(new_store, tmp_path):
    (tmp_path / "hours.txt").write_text("The shop opens at nine.")
    store = new_store()
    store.run("ingest", tmp_path / "hours.txt")
    store.run("backup", tmp_path / "from-folder.zip")
    for file in store.data.glob("uploads/*"):
        file.unlink()
    with Bucket() as bucket:
        bucket.objects = {f"/uploads/{'0' * 32}": b"An old upload.", "/uploads/logo.png": b"Kept."}
        store.run("restore", tmp_path / "from-folder.zip", **bucket.settings)
        assert sorted(bucket.objects.values()) == [b"Kept.", b"The shop opens at nine."]
        store.run("backup", tmp_path / "from-bucket.zip", **bucket.settings)
    assert store.uploads() == []
    store.run("restore", tmp_path / "from-bucket.zip")
    assert store.uploads() == [b"The shop opens at nine."]
