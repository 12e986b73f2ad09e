"""Adds the service worker, which keeps a whole build in the reader's browser."""

import base64
import hashlib
import json
from collections.abc import Mapping

from floatlab.apps.kit.assets import SITE


def with_service_worker(built: Mapping[str, bytes]) -> dict[str, bytes]:
    """Also adds embed.js: these two scripts have the same address in every build."""
    files = {**built, "embed.js": (SITE / "root/embed.js").read_bytes()}
    hashes = {path.removesuffix("index.html"): integrity(files[path]) for path in files}
    build = hashlib.sha256(json.dumps(hashes).encode()).hexdigest()[:12]
    stamp = f'<meta name="floatlab-build" content="{build}">\n</head>'.encode()
    for path in files:
        if path.endswith("index.html"):
            files[path] = files[path].replace(b"</head>", stamp, 1)
    # The worker of the build before, in readers' browsers, reads this line too.
    listing = f"const [BUILD, FILES] = {json.dumps([build, hashes])};\n\n"
    worker = listing.encode() + (SITE / "root/service-worker.js").read_bytes()
    return files | {"service-worker.js": worker}


def integrity(content: bytes) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content).digest()).decode()}"
