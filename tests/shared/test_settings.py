import pytest

from moot_shared.errors import MootError
from moot_shared.settings import Settings


def test_values_are_parsed_and_empty_ones_are_unset():
    settings = Settings.from_env({"HOST": "0.0.0.0", "PORT": " 8080", "AUTH_API_KEYS": "a, b,", "LOG_LEVEL": ""})
    assert (settings.port, settings.auth_api_keys, settings.log_level) == (8080, ("a", "b"), "info")


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"AUTH_API_KEYS": " , "}, "AUTH_API_KEYS"),
        ({"PORT": "http"}, "PORT"),
        ({"HOST": "0.0.0.0"}, "without API keys"),
    ],
)
def test_a_senseless_or_unsafe_value_is_refused(env, named):
    with pytest.raises(MootError, match=named):
        Settings.from_env(env)
