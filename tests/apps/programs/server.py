"""A refund waits in SQLite until a person approves it. With a file named `fixed`, it has a key."""

import json
import os
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import loop
from fastapi import FastAPI, HTTPException

app = FastAPI()


def sql(statement, *values):
    with closing(sqlite3.connect("tasks.db")) as connection, connection:
        return connection.execute(statement, values).fetchall()


sql("create table if not exists tasks (name primary key, messages, done)")


async def pay_back(order, key):
    with open(os.environ["BOOKS"], "a") as books:
        print(order, file=books)
    return {"paid": order}


@app.post("/tasks/{name}")
def start(name: str):
    messages = [{"role": "user", "content": "Refund order 7"}]
    messages.append(loop.ask(messages, ["refund"]))
    sql("insert or ignore into tasks values (?, ?, null)", name, json.dumps(messages))
    return {"waiting": name}


@app.post("/tasks/{name}/approve")
async def approve(name: str):
    if not (rows := sql("select messages, done from tasks where name = ?", name)):
        raise HTTPException(404)
    messages, done = json.loads(rows[0][0]), rows[0][1]
    if done is None:
        (call,) = messages[-1]["tool_calls"]
        key = name if Path("fixed").exists() else uuid.uuid4().hex
        paid = await pay_back(loop.arguments(call)["order"], key)
        done = loop.ask([*messages, loop.result(call, paid)], ["refund"])["content"]
        sql("update tasks set done = ? where name = ?", done, name)
    return {"answer": done}
