"""The LMDB environment: its tables, its format version and its transactions."""

import errno
import os
import sys
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar
lazy import resource
lazy import shutil
lazy import subprocess
lazy import tempfile

import lmdb
import msgpack

from framegrep.errors import DatabaseError, cause

FORMAT = 3
FIRST_MAP_SIZE = 1 << 30
# docs/format.md says what each holds. A set table keeps many values under a key, in order.
TABLES = (
    *("meta", "sources", "runs", "plans", "traits", "garbage", "sightings", "entries", "entry_ids", "unfiled", "reels"),
    *("listings", "gaps", "minutes", "thumbnails", "readings", "watches", "alerts", "outbox"),
)
FIXED_WIDTH = ("postings", "reel_postings", "occurrences", "links", "backlinks")
SET_TABLES = (*FIXED_WIDTH, "seams")
DAMAGED = "the database is damaged: run `framegrep check`"
NO_ROOM = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)))


class Table:
    """One table within one transaction."""

    def __init__(self, transaction: Any, handle: Any) -> None:
        self._txn, self._db = transaction, handle

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._txn.get(key, db=self._db)
        return value

    def __getitem__(self, key: bytes) -> bytes:
        if (value := self.get(key)) is None:
            raise DatabaseError(DAMAGED)
        return value

    def put(self, key: bytes, value: bytes) -> None:
        self._txn.put(key, value, db=self._db)

    def extend(self, pairs: list[tuple[bytes, bytes]]) -> None:
        """Add sorted pairs to a set table. Values that come last under their key fill its pages, not half of each."""
        cursor = self._txn.cursor(db=self._db)
        consumed, added = cursor.putmulti(pairs, append=True)
        if added < consumed:
            cursor.putmulti(pairs)

    def delete(self, key: bytes, value: bytes = b"") -> None:
        """In a set table, that one value, or all of them if none is given."""
        self._txn.delete(key, value, db=self._db)

    def items(self, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        cursor = self._txn.cursor(db=self._db)
        if cursor.set_range(start or prefix):
            for key, value in cursor:
                if not key.startswith(prefix):
                    return
                yield key, value

    def batches(self, start: bytes, end: bytes, size: int) -> Iterator[list[tuple[bytes, bytes]]]:
        """The items from one key up to another, with no step in Python for each."""
        cursor = self._txn.cursor(db=self._db)
        rest = cursor.iternext() if cursor.set_range(start) else ()
        while (batch := list(islice(rest, size))) and batch[-1][0] < end:
            yield batch
        if last := batch[: bisect_left(batch, (end,))]:
            yield last

    def backwards(self, prefix: bytes, start: bytes) -> Iterator[tuple[bytes, bytes]]:
        """From the last key that is not after `start`."""
        cursor = self._txn.cursor(db=self._db)
        if cursor.prev() if cursor.set_range(start + b"\0") else cursor.last():
            for key, value in cursor.iterprev():
                if not key.startswith(prefix):
                    return
                yield key, value

    def values(self, key: bytes, prefix: bytes = b"") -> Iterator[bytes]:
        cursor = self._txn.cursor(db=self._db)
        if cursor.set_range_dup(key, prefix) if prefix else cursor.set_key(key):
            for value in cursor.iternext_dup():
                if not value.startswith(prefix):
                    return
                yield value

    def many(self, keys: Iterable[bytes]) -> list[tuple[bytes, bytes]]:
        """All the values of those of these keys that are there, far faster than one by one."""
        several = self._db.flags(self._txn)["dupsort"]
        pairs: list[tuple[bytes, bytes]] = self._txn.cursor(db=self._db).getmulti(keys, dupdata=several)
        return pairs

    def packed(self, key: bytes, width: int) -> memoryview:
        """The values of a key in a table of that fixed width, each after the key, read a page at a time."""
        cursor = self._txn.cursor(db=self._db)
        return memoryview(cursor.getmulti([key], dupdata=True, dupfixed_bytes=width, keyfixed=True))

    def count(self, key: bytes) -> int:
        cursor = self._txn.cursor(db=self._db)
        return int(cursor.count()) if cursor.set_key(key) else 0

    def has(self, key: bytes, value: bytes) -> bool:
        return bool(self._txn.cursor(db=self._db).set_key_dup(key, value))

    def __len__(self) -> int:
        return int(self._txn.stat(self._db)["entries"])


class Transaction:
    def __init__(self, transaction: Any, handles: dict[str, Any]) -> None:
        self._txn, self._handles = transaction, handles

    def __getattr__(self, name: str) -> Table:
        """Each of TABLES and SET_TABLES."""
        table = self.__dict__[name] = Table(self._txn, self._handles[name])
        return table

    def setting(self, name: str) -> Any:
        value = self.meta.get(name.encode())
        return None if value is None else msgpack.unpackb(value)

    def set_setting(self, name: str, value: object) -> None:
        self.meta.put(name.encode(), msgpack.packb(value))

    def next_number(self, counter: str, count: int = 1) -> int:
        """The first of that many."""
        number: int = (self.setting(counter) or 0) + 1
        self.set_setting(counter, number + count - 1)
        return number


class Database:
    """LMDB allows one environment for a path in a process, so `open` shares it until its last user closes it."""

    _opened: ClassVar[dict[Path, Database]] = {}
    _opening = threading.Lock()

    @classmethod
    def open(cls, path: Path) -> Database:
        path = Path(os.path.expanduser(path)).resolve()
        with cls._opening:
            database = cls._opened[path] = cls._opened.get(path) or cls(path)
            database._users += 1
            return database

    @staticmethod
    def exists(path: Path) -> bool:
        file = Path(os.path.expanduser(path), "data.mdb")
        return file.exists() and file.stat().st_size > 0

    def __init__(self, path: Path) -> None:
        self.path = path
        self._users = self._resizing = 0
        self._active: list[int] = []  # the threads that have a transaction open
        self._quiet = threading.Condition()
        with self._errors():
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            # URLs are stored, and may hold passwords.
            self._env = lmdb.open(os.fspath(path), map_size=FIRST_MAP_SIZE, max_dbs=32, max_readers=1024, mode=0o600)
            try:
                self._open_tables()
            except BaseException:
                self._env.close()
                raise

    def _open_tables(self) -> None:
        env = self._env
        used = (env.info()["last_pgno"] + 1) * env.stat()["psize"]
        if (self.path / "data.mdb").stat().st_size < used and not _survives_reading(self.path):
            raise DatabaseError(f"{self.path}: the database file is cut short; restore it, or index into a new one")
        env.reader_check()  # a reader that was killed would stop pages from being reused
        if env.stat()["entries"] == 0:
            with env.begin(write=True) as raw:
                transaction = Transaction(raw, self._handles(txn=raw))
                if transaction.setting("format") is None:
                    transaction.set_setting("format", FORMAT)
                    transaction.set_setting("secret", os.urandom(16))
        try:
            meta = env.open_db(b"meta", create=False)
        except lmdb.NotFoundError:
            raise DatabaseError(f"{self.path}: not a framegrep database") from None
        with env.begin() as raw:
            found = msgpack.unpackb(Table(raw, meta)[b"format"])
        if found in (1, 2):  # later formats only add tables, and fields that have defaults
            with env.begin(write=True) as raw:
                Transaction(raw, self._handles(txn=raw)).set_setting("format", FORMAT)
        elif found != FORMAT:
            raise DatabaseError(f"{self.path}: the database has format {found}, from a newer framegrep; upgrade")
        self._tables = self._handles(create=False)

    def _handles(self, **options: Any) -> dict[str, Any]:
        return {
            name: self._env.open_db(name.encode(), dupsort=name in SET_TABLES, dupfixed=name in FIXED_WIDTH, **options)
            for name in TABLES + SET_TABLES
        }

    def close(self) -> None:
        with self._opening:
            self._users -= 1
            if not self._users:
                del self._opened[self.path]
                self._env.close()

    def copy(self, path: Path) -> None:
        """A snapshot, as a new database. Others may go on writing."""
        if self.exists(path):
            raise DatabaseError(f"{path}: it holds a database already, which is not overwritten")
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path, prefix=".framegrep-") as folder, self._begin(write=False):
            try:
                self._env.copy(folder)  # not compacted: that crashes on tables of fixed-width sets
            except lmdb.Error as error:
                raise DatabaseError(f"{path}: {cause(error)}") from error
            with (made := Path(folder, "data.mdb")).open("rb") as file:
                os.fsync(file.fileno())
            made.chmod(0o600)
            made.replace(path / "data.mdb")

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """A snapshot. It never waits for a writer."""
        with self._errors(), self._begin(write=False) as transaction:
            yield transaction

    def write[T](self, change: Callable[[Transaction], T]) -> T:
        """Commit a change. It is made again if the map had to grow, so it must have no other effect."""
        with self._errors():
            while True:
                try:
                    with self._begin(write=True) as transaction:
                        return change(transaction)
                except lmdb.MapFullError:
                    self._resize(2 * self._env.info()["map_size"])

    @contextmanager
    def _begin(self, write: bool) -> Iterator[Transaction]:
        while True:
            with self._counted():
                try:
                    raw = self._env.begin(write=write)
                except lmdb.MapResizedError:
                    pass  # by another process
                else:
                    with raw:
                        yield Transaction(raw, self._tables)
                    return
            self._resize(0)

    @contextmanager
    def _counted(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self._quiet:
            # Readers that overlap would keep a resize waiting for ever.
            self._quiet.wait_for(lambda: not self._resizing or thread in self._active)
            self._active.append(thread)
        try:
            yield
        finally:
            with self._quiet:
                self._active.remove(thread)
                self._quiet.notify_all()

    def _resize(self, size: int) -> None:
        """Resizing moves the map, so no transaction of this process may be open. Size 0 takes the file's."""
        with self._quiet:
            self._resizing += 1
            try:
                self._quiet.wait_for(lambda: not self._active)
                self._env.set_mapsize(size)
            finally:
                self._resizing -= 1
                self._quiet.notify_all()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (lmdb.Error, OSError) as error:
            told = cause(error).removeprefix(f"{self.path}: ")
            # LMDB reports a write that was cut short as an I/O error.
            if told.endswith(NO_ROOM) or (told.endswith(os.strerror(errno.EIO)) and self._is_crowded()):
                told = "the disk is full; what was indexed is intact, and the same command goes on once there is room"
            raise DatabaseError(f"{self.path}: {told}") from error

    def _is_crowded(self) -> bool:
        most = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
        return shutil.disk_usage(self.path).free < 1 << 20 or 0 <= most <= (self.path / "data.mdb").stat().st_size


def _survives_reading(path: Path) -> bool:
    """LMDB may leave free pages at the end unwritten. But to touch a missing one that is in use kills a process."""
    script = """
import lmdb, sys
env = lmdb.open(sys.argv[1], readonly=True, max_dbs=32)
for table in [env.open_db(name, create=False) for name in list(env.begin().cursor().iternext(values=False))]:
    all(env.begin(db=table).cursor())
"""
    quiet = subprocess.DEVNULL
    return not subprocess.run([sys.executable, "-P", "-c", script, path], stdout=quiet, stderr=quiet).returncode
