"""The HTTP client retries within bounds, turns pages, and sends the token to one origin only."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import httpx

from codemods.model import CodemodsError

_ATTEMPTS = 4
_LONGEST_WAIT_SECONDS = 900
_TIMEOUT = 30
_MOST_PAGES = 200


class ApiError(CodemodsError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status  # It is 0 where no reply came.

    @property
    def is_transient(self) -> bool:
        return self.status == 0 or self.status >= 500


class Client:
    def __init__(self, url: str, token: str, headers: Mapping[str, str], write_pause: float = 0) -> None:
        self._token, self._write_pause, self._last_write = token, write_pause, float("-inf")
        self._http = httpx.Client(base_url=url, headers={"User-Agent": "codemods", **headers}, timeout=_TIMEOUT)
        self.warn: Callable[[str], None] = lambda text: None

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, *, repeatable: bool = True, **options: Any) -> Any:
        """A call that is not `repeatable` may have worked although it failed, and is the caller's to retry."""
        return self._content(self._send(method, path, repeatable, options))

    def get_with_headers(self, path: str) -> tuple[Any, Mapping[str, str]]:
        response = self._send("GET", path, True, {})
        return self._content(response), response.headers

    def pages(self, path: str, **parameters: Any) -> Iterator[Any]:
        """Any of three headers may say that there is more. The address in `Link` is never followed."""
        seen = 0
        for page in range(1, _MOST_PAGES + 1):
            response = self._send("GET", path, True, {"params": {**parameters, "page": page}})
            items = self._content(response) or []
            yield from items
            seen += len(items)
            total = response.headers.get("x-total-count", "")
            is_short = bool(items) and total.isdecimal() and seen < int(total)
            if not (is_short or "next" in response.links or response.headers.get("x-next-page")):
                return

    def _content(self, response: httpx.Response) -> Any:
        try:
            return response.json() if response.content else None
        except ValueError:
            raise ApiError(
                f"{self._http.base_url} does not answer as the forge's API does. Check --api-url.", 400
            ) from None

    def _send(self, method: str, path: str, repeatable: bool, options: dict[str, Any]) -> httpx.Response:
        for attempt in range(_ATTEMPTS):
            wait: float | None = None
            try:
                response = self._once(method, path, options)
            except httpx.HTTPError as cause:
                error = ApiError(
                    self._scrubbed(f"cannot reach {self._http.base_url}: {str(cause) or type(cause).__name__}")
                )
            else:
                if response.is_success:
                    return response
                text = f"{method} {response.url.path} gave {response.status_code}: {_complaint(response)}"
                error = ApiError(self._scrubbed(text)[:600], response.status_code)
                if (wait := _rate_limit_wait(response)) is not None:
                    error = ApiError(f"the forge's rate limit holds for another {wait:.0f} s. Run again later.", 429)
            if wait is None and repeatable and error.is_transient:
                wait = 2.0**attempt
            if wait is None or wait > _LONGEST_WAIT_SECONDS or attempt == _ATTEMPTS - 1:
                break
            if error.status == 429:
                self.warn(f"waiting {wait:.0f} s for the forge's rate limit")
            time.sleep(wait)
        raise error

    def _once(self, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        if method != "GET":
            time.sleep(max(self._last_write + self._write_pause - time.monotonic(), 0))
            self._last_write = time.monotonic()
        response, home = self._http.request(method, path, **options), self._http.base_url
        for _ in range(3):  # A renamed repository redirects.
            following = response.next_request
            if not following or following.method != method:
                break
            if (following.url.scheme, following.url.netloc) != (home.scheme, home.netloc):
                where = following.url.netloc.decode()
                raise ApiError(f"the API redirects to {where}, where the token is not sent. Use --api-url.", 300)
            response = self._http.send(following)
        return response

    def _scrubbed(self, text: str) -> str:
        return text.replace(self._token, "[token]")


def _complaint(response: httpx.Response) -> str:
    try:
        content = response.json()
        return " ".join(str(content[key]) for key in ("message", "error", "errors") if content.get(key))
    except (ValueError, AttributeError):
        return response.reason_phrase


def _rate_limit_wait(response: httpx.Response) -> float | None:
    headers = response.headers
    is_spent = headers.get("x-ratelimit-remaining") == "0"
    if response.status_code != 429 and not (
        response.status_code == 403 and (is_spent or "retry-after" in headers or "rate limit" in response.text)
    ):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")
    if reset.isdecimal() and headers.get("x-ratelimit-remaining", "0") == "0":
        return max(int(reset) - time.time(), 1)
    return 60
