import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.common.text.redaction import Redactor
from supervisors.keeper.masking import MASK

strictly = Redactor().strictly

# Each {} is the secret, and all else must stay.
PLACES = r"""
export API_KEY={}
export STRIPE_KEY={} && make
DB_PASS={} ./migrate
PGPASSWORD={} psql -h db
MYSQL_PWD={}
GH_PAT={}
PASSWORD="{}" run
set -x SLACK_TOKEN='{}'
aws_secret_access_key = {}
PrivateKey = {}
    client-key-data: {}
  password: {}
dbPass: "{}"
spring.datasource.password={}
//registry.example.org/:_authToken={}
Server=db;User Id=sa;Password={};
{"user": "me", "password": "{}"}
{"auths":{"r.example.org":{"auth":"{}"}}}
curl -d "{\"client_secret\": \"{}\"}" example.org
{'api_key': '{}', 'n': 1}
'password' => '{}',
config["secret"] = "{}"
<password>{}</password>
curl -H 'Authorization: Bearer {}' example.org
curl -H "Authorization: token {}" example.org
Authorization: Basic {}
X-Api-Key: {}
PRIVATE-TOKEN: {}
curl -u me:{} example.org
git clone https://me:{}@example.org/r
redis://:{}@cache:6379/0
https://example.org/a?access_token={}&page=2
docker login -u me -p {} r.example.org
docker login --password={} r.example.org
echo {} | docker login --password-stdin
echo {} | sudo -S id
sudo -S id <<< {}
mysql -u a -p{} db
mysql --password {}
tailscale up --auth-key {}
x --token {} y
sshpass -p {} ssh host
redis-cli -h cache -a {} ping
mosquitto_sub -t x -P {}
nmcli dev wifi connect Home password {}
nmcli con modify Home wifi-sec.psk {}
wpa_passphrase "My Home" {}
htpasswd -bB users me {}
openssl enc -d -pass pass:{}
aws configure set aws_secret_access_key {}
machine example.org login me password {}
CREATE USER me IDENTIFIED BY '{}';
ALTER ROLE me WITH PASSWORD '{}';
requirepass {}
define('DB_PASSWORD', '{}');
ENV API_TOKEN {}
password: str = "{}"
app.secret_key = b"{}"
""".strip().splitlines()


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=20)
@given(st.from_regex(r"[A-Za-z]{2,8}[0-9][A-Za-z0-9_+-]{3,30}", fullmatch=True))
def test_a_secret_is_masked_by_where_it_stands(place, secret):
    around = "first line\n{}\nlast line"
    assert strictly(around.format(place.replace("{}", secret))) == around.format(place.replace("{}", MASK))


@pytest.mark.parametrize(
    "text, expected",
    [
        ("DB_PASS=hunter", "DB_PASS=••••"),
        ("password: correct horse battery", "password: ••••"),
        ('PASSWORD="a \\"b\\" c" run', 'PASSWORD="••••" run'),
        ("postgres://me:p@ss@db/x", "postgres://me:••••@db/x"),
        ("Cookie: session=abc; theme=dark", "Cookie: ••••"),
        ("- name: DB_PASSWORD\n  value: hunter", "- name: DB_PASSWORD\n  value: ••••"),
        ("password: |\n  hunter 2\nport: 1", "password: |\n  ••••\nport: 1"),
        ("unlock 739184", "unlock ••••"),
        ("https://hooks.slack.com/services/T000/B000/" + "x" * 24, "https://hooks.slack.com/services/••••"),
        ("https://discord.com/api/webhooks/123/" + "x" * 60, "https://discord.com/api/webhooks/123/••••"),
    ],
)
def test_other_forms(text, expected):
    assert strictly(text) == expected


@pytest.mark.parametrize(
    "prefix", ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-", "hf_", "npm_", "AIza"]
)
def test_a_token_is_masked_by_its_shape(prefix):
    assert strictly(f"got ({prefix}{'aB3' * 12}) back") == "got (••••) back"


@pytest.mark.parametrize("token", ["AKIA" + "B7" * 8, "1234567:AA" + "x" * 33, ".".join(["eyJ" + "a1" * 8] * 3)])
def test_tokens_of_other_shapes(token):
    assert strictly(f"got {token} back") == "got •••• back"


KEY_LINES = [f"{letter}Z9+/" * 13 for letter in "abcdef"] + ["tail=="]
KEY = "\n".join(["-----BEGIN OPENSSH PRIVATE KEY-----", *KEY_LINES, "-----END OPENSSH PRIVATE KEY-----"])


@pytest.mark.parametrize(
    "shown",
    [
        KEY,
        KEY.replace("OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"),
        KEY.replace("\n", " "),
        json.dumps({"blob": KEY}),
        "\n".join(f"{number:6}\t{line}" for number, line in enumerate(KEY.splitlines())),
        KEY[:200],
        KEY[100:],
        KEY + "\n" + KEY[:200],
    ],
)
def test_a_key_block_is_masked_however_it_is_shown_or_cut(shown):
    masked = strictly(f"before.\n{shown}\nafter.")
    assert "Z9+/" not in masked and "tail==" not in masked
    assert masked.startswith("before.\n") and masked.endswith("\nafter.")


ORDINARY = r"""
sshd[812]: Failed password for invalid user admin from 192.0.2.7 port 51234 ssh2
sudo: me : TTY=pts/0 ; PWD=/home/me ; USER=root ; COMMAND=/usr/bin/id
sudo: pam_unix(sudo:auth): authentication failure
SyntaxError: Unexpected token: expected a name
--- PASS: TestLogin2 (0.00s)
PasswordAuthentication no
passwd: password updated successfully
password = getpass.getpass("Password: ")
answer = input("Password: ") or input("Again: ")
def login(user: str, password: str, token: Token | None = None):
self.token = token
connect(host=host, password=password)
rows.sort(key=lambda row: row.name)
max_tokens=4096
if token == "(":
export API_KEY=$API_KEY
password: "{{ vault_password }}"
docker run -p 8080:80 -u 1000:1000 nginx
mkdir -p backups && ssh -p 2222 host
mysql -u root -p shop
git@example.org:me/repo.git https://example.org:8443/a@b
commit 3f786850e387550fdab836ed7e6dc881de23001b
pip install scikit-learn task-management-framework-core
if line.startswith("-----BEGIN RSA PRIVATE KEY-----") or "-----END RSA PRIVATE KEY-----" in line:
the bearer of bad news needs authorization: ask the owner first
""".strip().splitlines()


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_logs_and_code_stay_as_they_are(line):
    assert strictly(line) == line


def test_hidden_answers_are_masked_until_their_shell_has_gone():
    redact = Redactor(["own-secret"])
    redact.hide("one", "two words")
    redact.hide("other", "123")
    assert redact("two words, 123, 1234, own-secret") == "••••, ••••, 1234, ••••"
    assert redact.own("two words, own-secret") == "two words, ••••"
    redact.forget("one")
    assert redact.strictly("two words, 123") == "two words, ••••"
