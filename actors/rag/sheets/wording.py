"""A question's words, which are taken away as they are understood. Any that is left means that it was not."""

import re

from actors.rag.currencies import UNIT, unit_named
from actors.rag.sheets.keys import LETTERS, folded

LONGEST_QUESTION = 500
# It stands where words were taken.
GAP = "|"

OPERATIONS = {
    "distinct": r"(?:how many|number of|count(?: of)?)(?: the)? (?:different|distinct|unique)",
    "average": r"(?:on )?average|mean|avg",
    "median": r"median",
    "count": r"(?:total )?number of|how many|how often|count(?: of)?",
    "sum": (
        r"totals?|sum(?: up)?|add(?:s|ed)? up|altogether|combined|how much|break(?:down| down)|split|chart"
        r"|graph|plot"
    ),
    "latest": r"most recent(?:ly)?|latest|last|newest|closing|final|current|ending",
    "earliest": r"first|earliest|oldest",
    "max": r"highest|largest|biggest|max|maximum|most expensive|priciest|dearest|most|greatest|top(?! up)|best",
    "min": r"lowest|smallest|min|minimum|least expensive|least|fewest|cheapest|worst",
    "list": r"list|show",
}
MONEY_IN = (
    r"(?:get|got|was|were|been)(?: i| we)? paid|(?:paid|pays?|sen[dt]s?) (?:me|us)|paid in(?:to)?|(?:came|comes?"
    r"|coming|money) in"
    r"|earn(?:s|ed|ings?|t)?|incomes?|incomings?|inflows?|receiv(?:e|ed)|credits?|credited|deposit(?:s|ed)?|revenue"
    r"|(?:i|we) (?:make|made|get|got)"
)
MONEY_OUT = (
    r"(?:paid|pay|went|go|goes|gone|going|money) out|spen(?:d|ds|t|ding|dings)|expenses?|expenditures?"
    r"|outgoings?|outflows?"
    r"|debits?|debited|paid|pay|paying|payments?|purchases?|bought|buy|costs?|charge[ds]?|blow|blew|send"
    r"|sent"
)
NET = r"net(?: change| total| cash flow)?|cash ?flow|left over|in and out|saved?"
NEGATION = (
    r"(?:not(?: counting| including)?|except|excluding|exclude|without|outside|other than|apart from|besides|ignoring)"
)
# Words that say nothing about which rows or figures are meant.
_IDLE = (
    "a an the i ive me my mine we weve our us you your it its this that these those there here is are was were be "
    "been am do does did have has had can could would will please tell give find get got calculate compute work out "
    "what whats which how hows when of in on at to for from with by as and so far up all any every whole entire "
    "overall across grand just now really actually exactly again ever single money amount amounts value values figure "
    "data row rows record records entry entries line lines sheet sheets tab tabs spreadsheet workbook table csv file "
    "files document statement statements account bank column listed come comes came go goes went gone made make sold "
    "sell won equal together transaction transactions thing things stuff s ok okay hey hi thanks then about want know "
    "like id need see both during within but everything"
)
IDLE = frozenset(_IDLE.split())
_CURRENCY_WORDS = {"dollars": "$", "euros": "€", "pounds": "£", "quid": "£", "yen": "¥", "francs": "CHF", "rupees": "₹"}
_TOKEN = re.compile(
    rf"\d{{4}}-\d\d(?:-\d\d)?|\d\d?[/.]\d\d?[/.]\d{{2,4}}|[<>]=?|[$€£¥₹%,]|(?<!\w)-?\d+(?:[.,]\d+)+|(?<!\w)-\d+|\d+|{LETTERS}"
)
_GRAMMAR = re.compile("|".join([*OPERATIONS.values(), MONEY_IN, MONEY_OUT, NET, NEGATION, "or|per|each|than"]))


def is_grammar(word: str) -> bool:
    return word in IDLE or bool(_GRAMMAR.fullmatch(word))


def currency_named(word: str) -> str | None:
    if word in _CURRENCY_WORDS or f"{word}s" in _CURRENCY_WORDS:
        return _CURRENCY_WORDS.get(word) or _CURRENCY_WORDS[f"{word}s"]
    return unit_named(word) if word not in ("%", "try", "cop") and re.fullmatch(UNIT, word.upper()) else None


class Wording:
    def __init__(self, question: str) -> None:
        # Within a sentence, these are most likely names, such as Will or Max.
        self.capitalised = {
            folded(word) for word in re.findall(r"(?<=[a-z,] )(?!I\b)[A-Z]\w*", question[:LONGEST_QUESTION])
        }
        self.left = f" {' '.join(_TOKEN.findall(folded(question[:LONGEST_QUESTION])))} "

    def has(self, pattern: str) -> re.Match[str] | None:
        return re.search(rf"(?<= )(?:{pattern})(?= )", self.left)

    def take(self, pattern: str, mark: str = GAP) -> re.Match[str] | None:
        if found := self.has(pattern):
            self.left = f"{self.left[: found.start()]}{mark}{self.left[found.end() :]}"
        return found

    def take_all(self, pattern: str, mark: str = GAP) -> list[re.Match[str]]:
        return list(iter(lambda: self.take(pattern, mark), None))

    @property
    def words(self) -> list[str]:
        return self.left.split()

    @property
    def unused(self) -> list[str]:
        return [word for word in self.words if word not in (*IDLE, GAP, ",")]
