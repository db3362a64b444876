"""A tap of Meltano's Singer SDK, which writes Singer messages to stdout.

It uses the SDK's msgspec writer and turns type conformance off. The SDK makes one request at a
time, so every listing is read as one chain of cursors.
"""

import json
from pathlib import Path
from typing import Any

from singer_sdk import RESTStream, Stream, Tap
from singer_sdk.contrib.msgspec import MsgSpecWriter
from singer_sdk.helpers.conform import TypeConformanceLevel
from singer_sdk.helpers.types import Context, Record
from singer_sdk.pagination import JSONPathPaginator

JOB = json.loads(Path("job.json").read_text())
SCHEMA = {
    "type": "object",
    "properties": {field: {"type": [kind, "null"]} for field, kind in JOB["fields"].items()},
}


class Listing(RESTStream[str]):
    TYPE_CONFORMANCE_LEVEL = TypeConformanceLevel.NONE
    url_base = JOB["url"]
    records_jsonpath = "$.data[*]"
    primary_keys = ("id",)
    schema = SCHEMA

    def get_new_paginator(self) -> JSONPathPaginator:
        return JSONPathPaginator("$.next")

    def get_url_params(
        self, context: Context | None, next_page_token: str | None
    ) -> dict[str, Any]:
        return {"after": next_page_token}


class Orders(Listing):
    name = "orders"
    path = "/orders"

    def get_child_context(self, record: Record, context: Context | None) -> Context:
        return {"_order": record["id"]}


class Events(Listing):
    name = "events"
    path = "/orders/{_order}/events"
    parent_stream_type = Orders
    state_partitioning_keys = ()  # Otherwise the state grows with each parent.


class Shop(Tap):
    name = "tap-shop"
    message_writer_class = MsgSpecWriter

    def discover_streams(self) -> list[Stream]:
        return [Orders(self), Events(self)] if JOB["children"] else [Orders(self)]


if __name__ == "__main__":
    Shop(config={}).sync_all()
