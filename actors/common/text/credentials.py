"""Recognising credentials in text by their looks.

Each pattern's `secret` group is what gets masked. A pattern is compiled and run only if the text holds one of its
cues, which keeps it out of start-up and out of most replies.
"""

import bisect
import re
from collections.abc import Iterator

# Start and end.
Stretch = tuple[int, int]

_QUOTED = r"""\\"[^"\n]{1,4000}?\\"|"(?:[^"\\\n]|\\.){1,4000}+"|'[^'\n]{1,4000}+'"""
_WORD = rf"""(?P<secret>{_QUOTED}|[^\s"'`|;&<>$-][^\s"'`]*+)"""
_VARIABLE = r"[A-Z_]{0,40}(?:PASSWORD|PASS|SECRET|TOKEN|KEY|SALT)"
_ARGUMENTS = r"\b[^\n|;&]{0,200}?"

# By the prefix that their issuers give them.
_TOKENS = {
    "sk-": r"[\w-]{20,}",
    "sk_": r"(?:(?:live|test)_\w{8,}|[0-9a-f]{32,})",
    "rk_": r"(?:live|test)_\w{8,}",
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "whsec_", "shpat_"), r"\w{12,}"),
    **dict.fromkeys(("hf_", "npm_", "gsk_", "dop_v1_", "xai-", "pplx-", "hvs."), r"[A-Za-z0-9][A-Za-z0-9_-]{23,}"),
    **dict.fromkeys(("glpat-", "glrt-", "dckr_pat_", "tskey-", "nvapi-", "GOCSPX-", "ya29."), r"[\w.-]{16,}"),
    "tk_": r"[a-z0-9]{29,}",
    "xox": r"[a-z]-[\w-]{10,}",
    "xapp-": r"\d-[\w-]{10,}",
    "pypi-": r"Ag[\w-]{30,}",
    "AKIA": r"[0-9A-Z]{16}\b",
    "ASIA": r"[0-9A-Z]{16}\b",
    "AIza": r"[\w-]{30,}",
    "SG.": r"[\w-]{16,}+\.[\w-]{16,}",
    "AGE-SECRET-KEY-": r"\w{20,}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}",
}
TOKEN_PATTERNS = {prefix: rf"(?a)(?<![\w-]){re.escape(prefix)}{rest}" for prefix, rest in _TOKENS.items()}

# Lower-case cues, and the pattern that they call for.
_PATTERNS: tuple[tuple[tuple[str, ...], str], ...] = (
    ((":", "%3a"), r"(?<![0-9])(?P<secret>[0-9]{6,12}+(?::|%3A)[A-Z][A-Za-z0-9_-]{33,})"),
    (("://",), r"://[^\s/:@]{0,100}+:(?P<secret>[^\s/$][^\s/]{0,200})@(?=[\w\[])"),
    (("://",), r"://(?P<secret>[\w-]{24,200}+)@"),
    (("hooks.slack.com",), r"hooks\.slack\.com\\?/\w{1,20}+\\?/(?P<secret>[\w/\\]{8,})"),
    (("/api/webhooks/",), r"/api/webhooks/\d{1,30}+/(?P<secret>[\w-]{8,})"),
    (("key=", "sig=", "signature="), r"(?i)[?&](?:key|sig|[\w-]{0,20}signature)=(?P<secret>[\w%.+/=-]{12,})"),
    (
        ("authorization",),
        r"""(?i)authorization\\?["']?: ?\\?["']?(?:(?:bearer|token|basic|bot|api-?key|key|sso-key) )?+"""
        r"""(?P<secret>[\w.~+/=-]{4,}+(?::[\w.~+/=-]++)?+)(?=[\\"',\n\r]|$| -| http| \|)""",
    ),
    (("bearer ",), r"(?i)\bbearer (?P<secret>(?=[a-z]{0,40}+[\d_=+/-])[\w.~+/=-]{6,})"),
    (("cookie:",), r"""(?i)\bcookie: ?(?P<secret>[\w.-]{1,100}+=[^\n"']+)"""),
    (
        ("--",),
        rf"(?i)--(?:[a-z]{{1,20}}+-){{0,3}}(?:password|passwd|pass|passphrase|token|secret) (?![A-Z]+\b ){_WORD}",
    ),
    (("--",), rf"(?i)--(?:api|auth|access|secret|secret-access|license)-?key {_WORD}"),
    (
        ("-u", "--user"),
        r"""(?:curl|wget|http)\b[^\n|;]{0,200}? (?:-u ?|--user[ =])["']?[^\s:]{0,100}+:(?P<secret>[^\s"']+)""",
    ),
    (("smbclient",), rf"smbclient{_ARGUMENTS} -U ?[^\s%]{{1,100}}+%{_WORD}"),
    (("mysql", "mariadb", "7z", "rar "), rf"\b(?:mysql\w{{0,9}}|mariadb|7za?|unrar|rar){_ARGUMENTS} -p{_WORD}"),
    (("login", "mongo"), rf"\b(?:login|mongo(?:sh|dump|restore)?){_ARGUMENTS} -p {_WORD}"),
    (("sshpass",), rf"\bsshpass -p ?{_WORD}"),
    (("redis-cli", "valkey-cli"), rf"\b(?:redis|valkey)-cli{_ARGUMENTS} (?:-a|(?i:auth)) {_WORD}"),
    (("mosquitto_", "ipmitool", "zip"), rf"\b(?:mosquitto_[ps]ub|ipmitool|(?:un)?zip){_ARGUMENTS} -P {_WORD}"),
    ((" pass:",), rf"-pass(?:in|out|word)? pass:{_WORD}"),
    (("ldap",), rf"\bldap[a-z]{{3,9}}{_ARGUMENTS} -w {_WORD}"),
    (("ssh-keygen",), rf"\bssh-keygen{_ARGUMENTS} -[NP] {_WORD}"),
    (
        ("nmcli", "machine "),
        rf"\b(?:nmcli|machine \S{{1,200}}+\s{{1,9}}login){_ARGUMENTS}\s{{0,9}}\b(?:password|psk) {_WORD}",
    ),
    (("wpa_passphrase",), rf"""\bwpa_passphrase (?:"[^"\n]{{1,64}}+"|\S{{1,64}}+) {_WORD}"""),
    (("htpasswd",), rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} \S{{1,200}}+ \S{{1,64}}+ {_WORD}"),
    (("config",), rf"(?i)\bconfig(?:ure)? set \S{{0,100}}?(?:secret|token|password)\w{{0,20}}+ {_WORD}"),
    (
        ("sudo -", "-stdin", "chpasswd"),
        rf"\b(?:echo|printf) (?:-n )?{_WORD}(?= ?\| ?(?:sudo -\w{{0,4}}S|(?:sudo )?chpasswd|[^\n|]{{0,200}}-stdin))",
    ),
    (("sudo -",), rf"\bsudo -S{_ARGUMENTS}<<< ?{_WORD}"),
    (("identified", "password '"), r"(?i)\b(?:identified (?:with \w{1,40} )?by|password) (?P<secret>'[^'\n]{1,200}+')"),
    (
        ("<pass", "<token", "<secret", "<apikey"),
        r"(?i)<(password|passphrase|token|secret|apikey)>(?P<secret>[^<\n]++)</\1>",
    ),
    (("define(",), rf"""define\( ?["']{_VARIABLE}["'], ?(?P<secret>{_QUOTED})"""),
    (("value:",), rf"name: {_VARIABLE}\r?\n {{0,40}}+value: {_WORD}"),
    (("env ", "set -"), rf"\b(?:ENV|setenv|set -[gxU]{{1,3}}) {_VARIABLE} {_WORD}"),
    ((": |", ": >"), r"(?i)(?:password|secret|token): [|>]-?\r?\n {1,40}+(?P<secret>[^\n]++)"),
    (("unlock",), r"(?im)^\W{0,2}unlock ?(?P<secret>(?=\S{0,40}\d)\S{4,40}+)$"),
    (("private-lines",), r"Private-Lines: \d{1,3}\s{1,2}(?P<secret>(?:[A-Za-z0-9+/=]{4,}+\r?\n)+)"),
    (
        ("password", "psk", "requirepass"),
        rf"(?m)^[ \t]{{0,20}}+(?:password|wpa-psk|requirepass) {_WORD}[ \t\r]{{0,9}}$",
    ),
)

_NAME_CUES = ("pass", "pw", "secret", "token", "key", "_pat", "psk", "auth", "credential")
# A name that ends in one of these words, then "=" or ":".
_NAMED = (
    r"(?i)(?:pass(?:word|wd|phrase)?|pwd?|secrets?|token|key(?:-data|_base)?|pat|psk|auth|credentials?)"
    r"""(?P<sign>\\?["']?\]?(?:: ?(?:str|string|bytes)(?= =))?[ \t]{0,20}+(?:=>|:=|[=:](?![=:]))[ \t]{0,20}+"""
    r"""(?:[br](?=["']))?)"""
)
_VALUE = rf"""{_QUOTED}|[^\s"'`]{{1,4000}}+"""
_KINDS_OF_KEY = "api|access|secret|private|auth|license|encryption|signing|master|app|client|account|shared|session"
_SECRET_NAME = (
    rf"(?i:pass(?:word|wd|phrase)|secrets?|token|psk|(?:{_KINDS_OF_KEY})[_.-]?key(?:-data|_base)?)$"
    # Short words count only as a word of their own: DB_PASS and dbPass, but not bypass, nor the shell's PWD.
    r"|[_.-](?i:pass|pwd?|pat|auth|credentials?)$|[a-z](?:Pass|Pwd)$|^(?:[Pp]ass|PASS|Pwd|pwd|PW|auth)$"
    r"|^(?!.*(?:PUBLIC|PRIMARY|SORT|CACHE|GPG)_KEY)(?:[A-Z0-9_]*_)?KEY$"
)
# What a program, a template or a log line has where a secret could be.
_NO_SECRET = (
    r"(?i)(?:none|null|nil|true|false|yes|no|on|off|undefined|required|optional|str|string|bytes|bool|int|any|[01])\W*$"
    r"|\$[{(]|\$[A-Z_]\w*$|[{<(\[|•]|%[s(]|\*+\W*$|\W{1,3}$|(?:self|this|cls|os|process|args|config|settings)\."
    r"|[a-z_][\w.]*[(\[]"
)

_KEY_EDGE = r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_BASE64 = r"[A-Za-z0-9+/=]{20,}"
_LONGEST_KEY = 20_000


def credentials_in(text: str) -> Iterator[Stretch]:
    """In no order, and perhaps overlapping."""
    lowered = text.lower()
    for prefix, pattern in TOKEN_PATTERNS.items():
        if prefix in text:
            for found in re.finditer(pattern, text):
                yield found.span()
    for cues, pattern in _PATTERNS:
        if any(cue in lowered for cue in cues):
            for found in re.finditer(pattern, text):
                yield found.span("secret")
    if ("=" in text or ":" in text) and any(cue in lowered for cue in _NAME_CUES):
        yield from _named_values(text)
    if "PRIVATE KEY" in text:
        yield from _key_blocks(text)


def is_secret_name(name: str) -> bool:
    return bool(re.search(_SECRET_NAME, name))


def _named_values(text: str) -> Iterator[Stretch]:
    """Variables, flags, JSON, YAML and INI."""
    values, masked_to = re.compile(_VALUE), 0
    for found in re.finditer(_NAMED, text):
        if found.start() < masked_to:
            continue
        before = text[max(found.start() - 60, 0) : found.start("sign")]
        name = re.split(r"[^\w.-]", before)[-1]
        if not is_secret_name(name) or not (value := values.match(text, found.end())):
            continue
        lead = before.removesuffix(name).rpartition("\n")[2]
        rest = text[value.end() : value.end() + 200].partition("\n")[0].rstrip()
        if length := _secret_length(lead, name, found["sign"], value[0], rest):
            masked_to = value.start() + length
            yield value.start(), masked_to


def _secret_length(lead: str, name: str, sign: str, value: str, rest: str) -> int:
    """How much of what follows a secret's name is the secret. `lead` and `rest` are the line around them."""
    if value.startswith(('"', "'", '\\"')):
        inner = value.strip("\\\"'")
        # A quote that opened before the name closes here, as in input("Password: ").
        closes = value[0] not in sign and lead.count(value[0]) % 2 and not lead.endswith(("=", " "))
        return 0 if closes or re.match(r"\$[{(]|\$[A-Z_]\w*$|\{[{ .]*+\w*+[ }]*+$|[•\s]|$", inner) else len(value)
    if re.match(_NO_SECRET, value):
        return 0
    if lead.endswith(("?", "&")):
        return len(value.partition("&")[0])
    if sign == "=":
        # In a call, a word that a comma or a bracket follows is a variable.
        passed = re.fullmatch(r"[a-z_][a-z_.]*[,)]\W*", value) or (lead.endswith("(") and value.endswith(","))
        return 0 if passed else len(value.removesuffix(";"))
    is_word = re.fullmatch(r"[A-Za-z_.]+\W*", value)
    is_password = re.search(r"(?i)pass(?:word|wd|phrase)$|psk$", name)
    starts_line = not lead.strip(" \t-#+│>0123456789:")
    if name in ("PASS", "pass", "auth", "pwd") and ":" in sign and not (starts_line and name == "pass"):
        return 0
    if not is_word:
        return len(value)
    # A bare word is a secret in a settings file, and a variable or a sentence anywhere else.
    is_code = "." in name or re.search(r"[,;:)]$|_|\.", value) or re.search(r"[=|(\[]", rest)
    if is_code or not starts_line or value.lower() == name.lower():
        return 0
    # "passwd:" begins the messages of the program of that name.
    if is_password and name != "passwd":
        return len(value) + len(rest)
    return 0 if rest else len(value)


def _key_blocks(text: str) -> Iterator[Stretch]:
    """A block may have been cut at either end, or have line numbers or escapes between its lines."""
    runs = [run.span() for run in re.finditer(_BASE64, text)]
    edges = list(re.finditer(_KEY_EDGE, text))
    for number in range(len(edges) + 1):
        opening = edges[number - 1] if number else None
        closing = edges[number] if number < len(edges) else None
        start = opening.end() if opening else 0
        end = closing.start() if closing else len(text)
        inside = runs[bisect.bisect_left(runs, (start, 0)) : bisect.bisect_left(runs, (end, 0))]
        begins = bool(opening and opening[1] == "BEGIN")
        ends = bool(closing and closing[1] == "END")
        if begins and ends and end - start <= _LONGEST_KEY:
            # Code that only mentions the two markers has quotes between them.
            if inside or not re.search("[\"']", text[start:end]):
                yield start, end
            continue
        if begins:
            yield from _adjoining(inside, start)
        if ends and (found := list(_adjoining(inside[::-1], end))):
            yield min(first for first, _ in found), end


def _adjoining(runs: list[Stretch], edge: int) -> Iterator[Stretch]:
    """The runs that follow one another from an edge of a block, with no more than a line's prefix between."""
    for start, end in runs:
        if min(abs(start - edge), abs(end - edge)) > 200:
            return
        yield start, end
        edge = end if start >= edge else start
