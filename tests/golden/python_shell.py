"""As much of the sqlite3 shell as the golden scripts use, for a library that has no shell yet."""

import shlex
import sqlite3
import sys


class Shell:
    def __init__(self):
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.enable_load_extension(True)
        self.headers = False
        self.null = ""
        self.parameters = {}

    def command(self, line):
        match shlex.split(line):
            case [".load", path]:
                self.db.load_extension(path)
            case [".print", *words]:
                print(*words)
            case [".headers", state]:
                self.headers = state == "on"
            case [".nullvalue", text]:
                self.null = text
            case [".parameter", "set", name, text]:
                self.parameters[name[1:]] = text
            case _:
                sys.exit(f"unknown command: {line}")

    def text(self, cell):
        (text,) = self.db.execute("SELECT CAST(? AS TEXT)", [cell]).fetchone()
        return self.null if text is None else text

    def query(self, sql):
        try:
            cursor = self.db.execute(sql, self.parameters)
            for number, row in enumerate(cursor):
                if self.headers and number == 0:
                    print("|".join(column[0] for column in cursor.description))
                print("|".join(map(self.text, row)))
        except sqlite3.Error as error:
            print(f"error: {error}")

    def run(self, script):
        sql = ""
        for line in script:
            if not sql and line.startswith("."):
                self.command(line)
            elif sql or (line.strip() and not line.startswith("--")):
                sql += line
            if sqlite3.complete_statement(sql):
                self.query(sql)
                sql = ""


shell = Shell()
shell.command(sys.argv[sys.argv.index("-cmd") + 1])
shell.run(sys.stdin)
