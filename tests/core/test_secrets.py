"""Masking the value of a credential-like assignment."""

import pytest
from fuzzing import configure_fuzzing
from hypothesis import given
from hypothesis import strategies as st

from skill_standardization.core import secrets
from skill_standardization.core.secrets import redact

VALUE = "Pn4rWq81zLc7"
KEYS = (
    *("password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "PAT", "pin", "auth", "dsn", "cookie"),
    *("secret", "Token", "credential", "credentials", "apiKey", "_KEY", "密码", "密钥", "秘钥", "口令", "令牌"),
)
LINE_PARTS = (*KEYS, "Authorization: Basic ", "bearer ", " -u a:", " --user a:", "://a:", "--", *"=: s_1<>\"'")


@pytest.mark.parametrize(
    "template",
    [
        'DB_PASSWORD="{}"',
        "export SERVICE_API_KEY={}",
        '{{"clientSecret": "{}"}}',
        "  password: {} with spaces",
        "token: str = '{}'",
        "mysql --password {} db",
        "geocode --MAP_KEY {}",
        "connect --db_password {}",
        "connect --clientSecret {}",
        "<pw>{}",
        '"pw","{}"',
        "--pw\t{}",
        "Authorization: Bearer {}",
        "postgres://admin:{}@db.internal/app",
        "curl -u admin:{} host",
        "https://host/path?access_token={}",
        "**Password:** `{}`",
        "<password>{}</password>",
        "数据库密码：{}",
        'os.environ["STRIPE_KEY"] = "{}"',
    ],
)
def test_a_literal_value_is_masked(template):
    masked = redact(template.format(VALUE))
    assert (VALUE in masked, "[redacted]" in masked) == (False, True)


@pytest.mark.parametrize(
    "text",
    [
        'TOKEN="$GITHUB_TOKEN"',
        "password = get_password()",
        "api_key: <your key>",
        "max_tokens: 4096",
        "chat --max_tokens 4096",
        "proxy --bypass localhost",
        "geocode --MAP_KEY $MAP_KEY",
        "geocode --MAP_KEY --verbose",
        "http://host:8080/a",
    ],
)
def test_a_variable_or_placeholder_is_kept(text):
    assert redact(text) == text


@given(st.lists(st.sampled_from(LINE_PARTS), max_size=6).map("".join))
@configure_fuzzing(1000)
def test_the_credential_prefilter_agrees_with_the_full_search(prefix):
    line = f"{prefix}{VALUE}{VALUE}".encode()
    actual = list(secrets.find_credential_values(line))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(secrets, "_may_contain_credential", lambda line: True)
        assert actual == list(secrets.find_credential_values(line))


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("template", ["{}={}", "{}_prod2: {}", "run --{} {}", "<{0}>{1}</{0}>", '"{}", "{}"'])
def test_the_credential_prefilter_accepts_each_key(key, template):
    assert VALUE not in redact(template.format(key, VALUE))


@given(st.lists(st.sampled_from((*LINE_PARTS, *"\t,./-", "Pn4r")), max_size=6).map("".join))
@configure_fuzzing(1000)
def test_short_text_is_masked_wherever_it_has_a_credential(text):
    assert (redact(text) != text) == bool(secrets.find_sensitive_ranges(text.encode()))
