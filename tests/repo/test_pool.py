import pytest

from memex_v1.repo.location import Location
from memex_v1.repo.pool import WorktreePool


class Item:
    is_closed = False

    def close(self):
        self.is_closed = True


@pytest.fixture
def get(tmp_path):
    def get(pool, name, renew=lambda item: item or Item()):
        (git_dir := tmp_path / name / ".git").mkdir(parents=True, exist_ok=True)
        return pool.get(Location(git_dir.parent, git_dir, git_dir), renew)

    return get


def test_the_least_recently_used_is_closed_to_make_room(get):
    pool = WorktreePool(2)
    a, b = get(pool, "a"), get(pool, "b")
    assert get(pool, "a") is a
    c = get(pool, "c")
    assert pool.values() == [a, c]
    assert (a.is_closed, b.is_closed, c.is_closed) == (False, True, False)
    pool.close()
    assert a.is_closed and c.is_closed and not pool.values()


def test_a_new_clone_in_the_same_place_is_another_worktree(get, tmp_path):
    pool = WorktreePool(2)
    old = get(pool, "a")
    (tmp_path / "a").rename(tmp_path / "moved")
    assert get(pool, "a") is not old


def test_an_item_can_be_replaced_and_outlasts_a_failure_to_do_so(get):
    pool = WorktreePool(2)
    old = get(pool, "a")
    with pytest.raises(ZeroDivisionError):
        get(pool, "a", lambda _: 1 / 0)
    assert pool.values() == [old]
    new = get(pool, "a", lambda _: Item())
    assert pool.values() == [new] and not old.is_closed
