import pytest

from curlyarrow.curate import parallel
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.atomic import atomic_write


@pytest.mark.parametrize("workers", [0, 1])
def test_a_cluster_that_has_or_is_left_with_no_workers_says_so(monkeypatch, workers):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "WORKER_WAIT_SECONDS", 0.3)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with distributed.LocalCluster(workers, processes=False, **options) as cluster:

        def items():
            yield from range(3)
            cluster.sync(next(iter(cluster.workers.values())).close)
            yield 3

        with pytest.raises(CurlyarrowError, match="has no workers"):
            list(parallel.map_chunks(sum, items(), 1, cluster.scheduler_address))


def test_a_draft_is_made_with_its_folders_usual_rights(tmp_path):
    (tmp_path / "usual").mkdir()
    with atomic_write(tmp_path / "a") as draft:
        draft.write_text("")
        assert draft.parent.stat().st_mode == (tmp_path / "usual").stat().st_mode
