"""Reads a published site without a browser."""

import base64
import gzip
import json
import re


class Recorded:
    def __init__(self, index):
        page = index.read_text(encoding="utf-8")
        self.contents = json.loads(re.search(r'id="contents">(.*?)</script>', page)[1])
        packs = dict(re.findall(r'id="pack-(\w+)">([^<]*)', page))
        packs |= {key: (index.parent / path).read_text().split('"')[1] for key, path in self.contents["paths"].items()}
        texts = (gzip.decompress(base64.b64decode(text)).decode() for key, text in packs.items() if key != "plotly")
        self.chunks = dict(line.split(" ", 1) for text in texts for line in text.split("\n") if line)

    def value(self, ref):
        return json.loads(self.chunks[ref[0]])

    def markup(self, ref):
        return "".join(json.loads(self.chunks[name]) for name in self.value(ref)["html"])
