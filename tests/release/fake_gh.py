#!/usr/bin/env python3
"""Stands in for `gh api`. It keeps the comments of pull request 7 in the file that FAKE_COMMENTS names."""

import argparse
import json
import os
import sys
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["api"])
parser.add_argument("path")
parser.add_argument("--method", default="GET")
parser.add_argument("--paginate", action="store_true")
parser.add_argument("--input", type=Path)
call = parser.parse_intermixed_args()

store = Path(os.environ["FAKE_COMMENTS"])
comments = json.loads(store.read_text())
token = os.environ["GH_TOKEN"]
author = {"login": "me", "type": "User"} if token == "personal" else {"login": "github-actions[bot]", "type": "Bot"}
issues = "repos/OWNER/manifests/issues"

if call.path == "user" and token == "personal":
    print(json.dumps(author))
elif call.path == "user" or (call.method != "GET" and token == "read-only"):
    print(json.dumps({"message": "Resource not accessible by integration"}))
    sys.exit("gh: HTTP 403")
elif (call.method, call.path) == ("GET", f"{issues}/7/comments"):
    pages = [[comment] for comment in comments] or [[]]
    print("".join(map(json.dumps, pages if call.paginate else pages[:1])))
else:
    body = json.loads(call.input.read_text())["body"]
    assert len(body) <= 65536
    if (call.method, call.path) == ("POST", f"{issues}/7/comments"):
        comments.append({"id": len(comments) + 1, "user": author, "body": body})
    else:
        assert call.method == "PATCH"
        (comment,) = (each for each in comments if call.path == f"{issues}/comments/{each['id']}")
        comment["body"] = body
    store.write_text(json.dumps(comments))
