"""The baseline: SQLite's full-text search. Reads documents and questions as JSON, and prints each question's ranking."""
import json
import re
import sqlite3
import sys

given = json.load(sys.stdin)
database = sqlite3.connect(":memory:")
database.execute("create virtual table work using fts5(text, tokenize='porter unicode61')")
database.executemany("insert into work(rowid, text) values (?, ?)", enumerate(given["documents"]))


def search(question):
    query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    return [row for (row,) in database.execute("select rowid from work(?) order by rank limit 4", [query])]


json.dump([search(question) for question in given["questions"]], sys.stdout)
