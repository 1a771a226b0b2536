import base64
import html
import json
from urllib.parse import quote, quote_plus, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.recording.calls import call_of
from sandbox.recording.exchange import Body, Capture, Exchange, Request, Response
from sandbox.recording.secrets import Secrets, without_secrets

KEY = b"k" * 32
TOKEN = "9f8E7d6C5b4A+xyZ/0123456789=="
UUID = "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c"
FORM = (("Content-Type", "application/x-www-form-urlencoded"),)
ESCAPES = {
    "plain": lambda text: text,
    "url": quote_plus,
    "url twice": lambda text: quote(quote(text, safe="")),
    "json": lambda text: json.dumps(text).replace("/", "\\/"),
    "json in json": lambda text: json.dumps(json.dumps(text)),
    "html": html.escape,
    "entities": lambda text: "".join(c if c.isalnum() else f"&#x{ord(c):X};" for c in text),
    "hex": lambda text: text.encode().hex(),
}


def get(content, url="http://app/", kind="application/json", sent=(), headers=()):
    body = Body.of((content if isinstance(content, str) else json.dumps(content)).encode())
    response = Response(200, (("Content-Type", kind), *headers), body)
    return Exchange(0, 0, Request("GET", url, sent), response)


def log_in(user, password):
    body = Body.of(urlencode({"username": user, "password": password}).encode())
    return Exchange(0, 0, Request("POST", "http://app/login", FORM, body), Response(204))


def cleaned(*exchanges, key=KEY):
    return without_secrets(Capture(1, "http://app/", 0, 0, exchanges), key).exchanges


@pytest.mark.parametrize("escape", ESCAPES.values(), ids=ESCAPES)
def test_a_token_has_one_placeholder_in_every_encoding_even_before_it_is_known(escape):
    early, used = cleaned(get(f"<{escape(TOKEN)}>"), get("", sent=(("X-Api-Key", TOKEN),)))
    placeholder = used.request.header("x-api-key")
    assert placeholder != TOKEN
    assert early.response.text() == f"<{escape(placeholder)}>"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.text("abcXYZ019 &<>\"'/\\+%=?é€😀", min_size=1, max_size=12).map("hunt3r{}".format),
    st.sampled_from(sorted(ESCAPES)),
    st.sampled_from(["", "a", "ab"]),
)
def test_any_password_goes_in_any_encoding_and_inside_base64(password, escape, shift):
    shown = f"{shift} {ESCAPES[escape](password)} end"
    inside = f"{shift} {json.dumps(password)} end"
    sent, page, packed = cleaned(
        log_in("dana", password), get(shown), get(base64.b64encode(inside.encode()).decode())
    )
    placeholder = call_of(sent.request).inputs["password"]
    assert "hunt3r" not in placeholder + page.response.text()
    assert password.encode().hex() not in page.response.text()
    unpacked = base64.b64decode(packed.response.text(), validate=True).decode()
    assert unpacked == f'{shift} "{placeholder}" end'


@pytest.mark.parametrize("word", ["admin", "password", "1234", "dana.k1"])
def test_a_common_password_damages_no_other_text(word):
    text = f'<a href="/{word}/">{word}</a><input type="password" name="password"> {word}s'
    sent, page = cleaned(log_in(word, word), get(text, kind="text/html"))
    inputs = call_of(sent.request).inputs
    assert (inputs["username"], page.response.text()) == (word, text)
    assert inputs["password"] != word


def test_data_that_only_looks_secret_stays():
    data = {
        "id": UUID,
        "sha": "9fceb02d0ae598e95dc970b74767f19372d61af8",
        "next_page_token": "eyJvZmZzZXQiOiAyNX0=",
        "endCursor": "YXJyYXljb25uZWN0aW9uOjk=",
        "tags": [{"key": "a1b2c3d4e5f6a7b8c9d0", "value": "team-42"}],
        "token_type": "Bearer",
        "labels": {"password": "Password", "token": "Enter your token"},
        "sessionId": "U2Vzc2lvbjoxMjM0NQ==",
    }
    cookies = (("Cookie", f"project={UUID}; theme=dark"),)
    exchange = get(data, "http://app/?token=eyJvZmZzZXQiOiAyNX0%3D", sent=cookies)
    assert cleaned(exchange) == (exchange,)


@pytest.mark.parametrize(
    "text",
    [
        '<input type="hidden" value="%s" name="authenticity_token">',
        "<meta name=csrf-token content='%s'>",
        "<script>const config = {apiKey: '%s'}</script>",
        '<div data-props="{&quot;access_token&quot;:&quot;%s&quot;}">',
        '<a href="/feed.atom?project=1&amp;key=%s">',
        '{"state": "{\\"clientSecret\\": \\"%s\\"}"}',
    ],
)
def test_a_token_is_found_by_its_name(text):
    secret = "a1B2c3D4e5F6g7H8i9J0"
    [page] = cleaned(get(text % secret, kind="text/html"))
    assert secret not in page.response.text()
    assert len(page.response.text()) == len(text % secret)


def test_a_short_session_cookie_is_replaced_only_in_its_own_place():
    [page] = cleaned(
        get("abc", sent=(("Cookie", "sid=abc"),), headers=(("Set-Cookie", "sid=abc"),))
    )
    assert page.request.header("cookie") == page.response.header("set-cookie") != "sid=abc"
    assert page.response.text() == "abc"


def test_placeholders_are_one_to_one_and_depend_only_on_the_key():
    tokens = [f"{n:04}a1b2c3d4e5f6" for n in range(500)]
    pages = [get({"csrf_token": token, "also": tokens[0]}) for token in tokens]
    shown = [json.loads(page.response.text()) for page in cleaned(*pages)]
    placeholders = {page["csrf_token"] for page in shown}
    assert len(placeholders - set(tokens)) == len(tokens)
    assert {page["also"] for page in shown} == {shown[0]["csrf_token"]}
    assert all(len(bytes.fromhex(placeholder)) == 8 for placeholder in placeholders)
    assert cleaned(pages[7]) != cleaned(pages[7], key=b"other")
    assert json.loads(cleaned(pages[7])[0].response.text())["csrf_token"] == shown[7]["csrf_token"]


def test_it_tells_when_a_secret_has_already_been_let_through():
    secrets = Secrets(KEY)
    secrets.exchange(get("window.k = 'a1B2c3D4e5F6g7H8'"))
    secrets.learn(get("", sent=(("Authorization", "Bearer z9Y8x7W6v5U4t3S2"),)))
    assert not secrets.stale
    secrets.learn(get("", sent=(("Authorization", "Bearer a1B2c3D4e5F6g7H8"),)))
    assert secrets.stale


def test_a_cookie_that_is_signed_anew_with_each_answer_needs_no_rewriting():
    secrets = Secrets(KEY)
    for n in range(20):
        signature = base64.b32encode(f"signature {n:05}"[::-1].encode()).decode()
        cookie = f"sid=eyJ1c2VyIjo3LCJyb2xlIjoiYWRtaW4iLCJzaXRlIjoxfQ:{signature}; HttpOnly"
        exchange = get({}, headers=(("Set-Cookie", cookie),))
        secrets.learn(exchange)
        stored = secrets.exchange(exchange).response.header("set-cookie")
        assert not secrets.stale
        assert signature not in stored and "eyJ1c2Vy" not in stored
