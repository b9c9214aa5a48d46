"""Make one request through a provider's SDK. This is a standalone script, with JSON in and out.

It reports a failure by its kind alone, because an error's text may quote the key.
"""

import gc
import json
import os
import sys
from typing import Any

Json = dict[str, Any]

_TOKENS = 8_000  # a model's thinking counts too
_LONGEST = 100_000  # characters


def main() -> None:
    gc.disable()  # which nearly halves the seconds that an SDK takes to import
    request = json.load(sys.stdin)
    try:
        reply = {"anthropic": _anthropic, "gemini": _gemini}[request["provider"]](request)
    except ImportError:
        reply = {"failure": "no sdk"}
    except (ValueError, TypeError, AttributeError, LookupError):  # the SDKs trust what they get
        reply = {"failure": "garbled"}
    print(json.dumps(reply), flush=True)
    os._exit(0)  # a clean shutdown of the SDK would only take time


def _anthropic(request: Json) -> Json:
    import anthropic

    client = anthropic.Anthropic(
        api_key=request["key"],
        base_url=request["base_url"],
        timeout=request["seconds"],
        max_retries=0,
        http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
    )
    try:
        message = client.messages.create(
            model=request["model"],
            max_tokens=_TOKENS,
            system=request["task"],
            messages=[{"role": "user", "content": request["data"]}],
            output_config={"format": {"type": "json_schema", "schema": request["schema"]}},
        )
    except anthropic.APIStatusError as error:
        return _status(error.status_code, error.response)
    except anthropic.APIConnectionError as error:
        is_late = isinstance(error, anthropic.APITimeoutError)
        return {"failure": "late" if is_late else "unreachable"}
    if message.stop_reason == "refusal":
        return {"failure": "refused"}
    text = "".join(block.text for block in message.content if block.type == "text")
    return {"text": text[:_LONGEST]}


def _gemini(request: Json) -> Json:
    import httpx2
    from google import genai
    from google.genai import errors, types

    options = types.HttpOptions(
        base_url=request["base_url"],
        timeout=int(request["seconds"] * 1000),
        client_args={"follow_redirects": False},
    )
    config = types.GenerateContentConfig(
        system_instruction=request["task"],
        max_output_tokens=_TOKENS,
        response_mime_type="application/json",
        response_json_schema=request["schema"],
    )
    client = genai.Client(api_key=request["key"], http_options=options)
    try:
        response = client.models.generate_content(
            model=request["model"], contents=request["data"], config=config
        )
    except errors.APIError as error:
        is_wrong_key = "API_KEY_INVALID" in str(error.details)  # which comes as a 400
        return _status(401 if is_wrong_key else error.code, error.response)
    except httpx2.TransportError as error:
        return {"failure": "late" if isinstance(error, httpx2.TimeoutException) else "unreachable"}
    return {"text": response.text[:_LONGEST]} if response.text else {"failure": "refused"}


def _status(status: int, response: Any) -> Json:
    wait = response.headers.get("retry-after", "")[:9]
    return {"status": status, "wait": int(wait) if wait.isdecimal() else 0}


if __name__ == "__main__":
    main()
