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
        store.run("restore", "--yes", tmp_path / "from-folder.zip", **bucket.settings)
        _, *others = sorted(bucket.objects.values(), key=len, reverse=True)  # the replaced store
        assert others == [b"The shop opens at nine.", b"Kept."]
        store.run("backup", tmp_path / "from-bucket.zip", **bucket.settings)
    assert store.uploads() == []
    assert "Check RAGCHAT_STORAGE" in store.refusal("backup", tmp_path / "from-bucket.zip")
    store.run("restore", "--yes", tmp_path / "from-bucket.zip")
    assert store.uploads() == [b"The shop opens at nine."]
