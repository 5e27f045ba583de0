"""A log as the operator of its database sees it."""

import contextlib
import itertools

import bson
from mysql_servers import new_name


class MysqlLog:
    def __init__(self, database, folder):
        self.database = database
        self.name = new_name()
        self.url = database.url(self.name)
        self._backup = folder / "database-backup"

    def _rows(self, query):
        return self.database.sql(f"USE {self.name}; {query}")

    def positions(self):
        """Of the entries that are stored, even if they are trimmed."""
        return {int(row[0]) for row in self._rows("SELECT position FROM log_entries")}

    def member_count(self):
        return int(self._rows("SELECT COUNT(*) FROM log_members")[0][0])

    def holds(self, text):
        return text in "".join(itertools.chain(*self._rows("SELECT * FROM log_entries")))

    def down(self):
        return self.database.down()

    def back_up(self):
        self.database.back_up(self._backup)

    def restore(self):
        """Loses all that was committed since back_up(). No server may reach the log meanwhile."""
        self.database.restore(self._backup)


class MongodbLog:
    def __init__(self, mongodb):
        self.mongodb = mongodb
        self.name = new_name()
        self.url = mongodb.url(self.name)
        self._backup = {}

    @property
    def _database(self):
        return self.mongodb.primary().client[self.name]

    def positions(self):
        return set(self._database.log_entries.distinct("_id")) - {0}  # which is not an entry

    def member_count(self):
        return self._database.log_members.count_documents({})

    def holds(self, text):
        return any(text.encode() in bson.encode(one) for one in self._database.log_entries.find())

    @contextlib.contextmanager
    def down(self):
        node = self.mongodb.primary()
        node.kill()
        try:
            yield
        finally:
            node.start()
            self.mongodb.primary()

    def back_up(self):
        # The members first, so that none of them is ahead of the entries.
        for name in "log_members", "log_entries":
            self._backup[name] = list(self._database[name].find())

    def restore(self):
        for name, documents in self._backup.items():
            self._database[name].delete_many({})
            self._database[name].insert_many(documents)
