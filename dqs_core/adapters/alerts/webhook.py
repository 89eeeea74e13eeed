"""Posts JSON."""

from collections.abc import Mapping
from typing import Any

import requests


def post(url: str, document: Mapping[str, Any], headers: Mapping[str, str], seconds: float) -> str | None:
    """Returns why it failed. A redirect is a failure, since following it would drop the body."""
    if not url.lower().startswith(("http://", "https://")):
        return "its variable holds no http or https URL; correct it, or make this an `apprise` channel"
    try:
        with requests.post(
            url, json=dict(document), headers=dict(headers), timeout=seconds, allow_redirects=False, stream=True
        ) as response:
            return None if 200 <= response.status_code < 300 else refusal(response.status_code)
    except requests.Timeout:
        return f"it gave no answer in {seconds:g}s"
    except requests.exceptions.SSLError:
        return "no secure connection could be made; check its certificate, or name its issuer in REQUESTS_CA_BUNDLE"
    except requests.ConnectionError:
        return "it cannot be reached; check its URL and the network"


def refusal(status: int) -> str:
    passing = status >= 500 or status in (408, 429)
    return f"it answered HTTP {status}" + ("" if passing else "; check its URL and its credentials")
