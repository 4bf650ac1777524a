import pytest

from curlyarrow.apps.api import InvalidError
from curlyarrow.db.settings import NEW_SETTINGS, ReviewPolicy, Settings


def test_every_setting_that_a_new_file_shows_can_be_switched_on():
    lines = [line.removeprefix("# ") for line in NEW_SETTINGS.splitlines() if "[" in line or " = " in line]
    settings = Settings(contents="\n".join(lines).encode())
    assert settings.review == ReviewPolicy(votes=2) and settings.server.identity_header == "X-Forwarded-User"
    assert settings.mail.host == "smtp.example.org" and settings.rules.species[-1].code == "organic-azide"


@pytest.mark.parametrize(
    ("text", "part", "message"),
    [
        ("[reviews]\nvotes = 2", "review", "'reviews' is not a table of settings"),
        ("votes = 2", "review", "'votes' is not a table of settings"),
        ("checks = 1", "rules", "'checks' is not a table of settings"),
        ('server = "lab"', "server", "'server' is not a table of settings"),
        ('[server]\nidentity-header = "X"', "server", "no setting 'identity-header': it takes identity_header"),
        ("[server]\nidentity_header = true", "server", "identity_header is text in quotes"),
        ("[review]\nvotes = true", "review", "votes is a whole number"),
        ('[mail]\nhost = "localhost"', "mail", r"\[mail\]: it needs sender"),
        ("[review", "review", "not valid TOML"),
    ],
)
def test_a_mistyped_setting_is_refused_and_never_ignored(bench, text, part, message):
    (bench.folder / "curlyarrow.toml").write_text(text)
    with pytest.raises(InvalidError, match=rf"curlyarrow\.toml.*{message}"):
        getattr(bench.settings, part)


def test_a_fault_in_the_mail_settings_stops_nothing_else(bench):
    (bench.folder / "curlyarrow.toml").write_text("[mail]\nhost = 1")
    assert bench.add("CBr.[OH-]>>CO.[Br-]").added == 1
