"""Usage: record.py DIRECTORY. Writes what a real server sends as seeds, in a folder a target.

PGHOST and PGPORT name the socket of a throw-away server that holds edge-values.sql.
"""

import hashlib
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path


def message(kind, *parts):
    body = b"".join(part.encode() + b"\0" if isinstance(part, str) else part for part in parts)
    return kind.encode() + struct.pack("!i", len(body) + 4) + body


def shorts(*numbers):
    return struct.pack(f"!{len(numbers) + 1}h", len(numbers), *numbers)


def parse(sql):
    return message("P", "", sql, shorts())


def bind(*formats):
    return message("B", "", "", shorts(), shorts(), shorts(*formats))


DESCRIBE_STATEMENT = message("D", b"S", "")
EXECUTE = message("E", "", bytes(4))
SYNC = message("S")


def run(sql, *formats):
    return parse(sql) + bind(*formats) + message("D", b"P", "") + EXECUTE + SYNC


class Session:
    def __init__(self):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(f"{os.environ['PGHOST']}/.s.PGSQL.{os.environ['PGPORT']}")
        self.input = self.socket.makefile("rb")
        self.ask(message("", struct.pack("!i", 3 << 16), "user", "postgres", ""))

    def ask(self, request):
        """The replies, up to ReadyForQuery."""
        self.socket.sendall(request)
        replies = []
        while not replies or replies[-1][:1] != b"Z":
            head = self.input.read(5)
            replies.append(head + self.input.read(struct.unpack("!i", head[1:])[0] - 4))
        return replies


def requests(sql):
    """One of each kind, numbered as in protocol_fuzz.cpp."""
    yield 0, message("Q", sql)
    yield 1, run(sql)
    yield 2, parse(sql) + DESCRIBE_STATEMENT + bind(1, 0) + EXECUTE + SYNC
    yield 3, run(sql)
    yield 4, run("commit")
    yield 5, parse(sql) + DESCRIBE_STATEMENT + SYNC
    yield 6, message("C", b"S", "old") + parse(sql) + DESCRIBE_STATEMENT + SYNC
    yield 7, message("Q", f"{sql}; set application_name = x; copy ({sql}) to stdout")
    yield 8, parse(sql) + 2 * (bind() + EXECUTE) + SYNC
    yield 9, parse(f"copy ({sql}) to stdout") + bind() + EXECUTE + SYNC


def exchanges(db):
    db.ask(message("Q", """
        listen news; create temp table t (a int unique);
        create function pg_temp.chatty() returns text language plpgsql as $$ begin
          raise notice 'n' using hint = 'h'; notify news, 'x'; return 'said'; end $$"""))
    statements = ["table edge.floats", "select 1, pg_temp.chatty()", "select 1, 2 where false", "",
                  "select i, 1 / (6 - i) from generate_series(1, 9) i", "select no_such_column"]
    for sql in statements:
        for kind, request in requests(sql):
            yield kind, db.ask(request)
            yield kind, db.ask(message("Q", "begin")) + db.ask(request)
            db.ask(message("Q", "rollback"))
    for data in (b"1\n", b"1\n", b"x\n"):
        yield 10, db.ask(parse("table t") + DESCRIBE_STATEMENT + message("Q", "copy t from stdin")
                         + message("d", data) + message("c"))
    yield 1, db.ask(run("copy t to stdout"))
    yield 1, db.ask(run("copy t from stdin") + message("f", "no data") + SYNC)
    yield 11, [reply for reply in db.ask(message("Q", "notify news, 'x'")) if reply[:1] == b"A"]


def values(db):
    """Each edge value, and arrays of them, in both formats, laid out as values_fuzz.cpp says."""
    listing = """select format('select %I from edge.%I', column_name, table_name)
                 from information_schema.columns where table_schema = 'edge'"""
    selects = [row[11:].decode() for row in db.ask(run(listing)) if row[:1] == b"D"]
    selects += [f"select array({select})" for select in selects]
    selects += ["select '08:00:2b:01:02:03'::macaddr", "select '10.1.0.0/16'::cidr",
                "select '::ffff:1.2.3.4'::inet", "select array[box '(1,1),(0,0)', box '(2,2),(0,0)']"]
    for select in selects:
        for wire_format in (0, 1):
            for reply in db.ask(run(select, wire_format)):
                if reply[:1] == b"T":
                    type_oid, _, modifier, _ = struct.unpack("!IhIh", reply[-12:])
                elif reply[:1] == b"D":
                    for choice in (0, 7, 8, 13):
                        yield struct.pack("!HIBB", type_oid, modifier, wire_format, choice) + reply[11:]


def packed_copies(db):
    """A real COPY, as gzip and zstd pack it, laid out as unpacking_fuzz.cpp says."""
    replies = db.ask(message("Q", "copy (select oid, typname from pg_type limit 60) to stdout"))
    rows = b"".join(reply[5:] for reply in replies if reply[:1] == b"d")
    for command in (["cat"], ["gzip"], ["gzip", "-1"], ["zstd"], ["zstd", "-19", "--no-check"]):
        packed = subprocess.run(command, input=rows, capture_output=True, check=True).stdout
        for choice in range(4):
            yield bytes([choice, 40, 9]) + packed * (1 + choice % 2)


def keep(folder, seed):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    root, session = Path(sys.argv[1]), Session()
    for number, recorded in exchanges(session):
        keep(root / "protocol", bytes([number, 0, 0, 0]) + b"".join(recorded))
    for packed in packed_copies(session):
        keep(root / "unpacking", packed)
    for settings in ("", """set IntervalStyle = iso_8601; set bytea_output = escape;
                            set TimeZone = 'Europe/Amsterdam'"""):
        session.ask(message("Q", settings))
        for value in values(session):
            keep(root / "values", value)
