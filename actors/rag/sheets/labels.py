"""What the headers and the cells of statements are called, in several languages. Accents are left off."""

import functools
import re
from enum import Enum, auto

from actors.rag.sheets.keys import key_of


class Role(Enum):
    OTHER = auto()
    DATE = auto()
    YEAR = auto()
    CURRENCY = auto()
    BALANCE = auto()
    OUT = auto()
    IN = auto()
    # Money out on a bank's statement, and in on a card's.
    PAYMENTS = auto()
    QUANTITY = auto()
    UNIT_PRICE = auto()
    AMOUNT = auto()
    FEE = auto()
    # A number that names something.
    CODE = auto()
    STATUS = auto()
    CATEGORY = auto()
    PARTY = auto()
    DESCRIPTION = auto()


def any_word(listed: str) -> re.Pattern[str]:
    """For a key. `listed` is patterns with spaces between them, and an underscore for a space within one."""
    return re.compile(rf"\b(?:{'|'.join(listed.split()).replace('_', ' ')})\b")


_OUT = (
    r"out|outflows?|outgoings?|debits?|dr withdrawals?|withdrawn expenses?|expenditures?|spent|spend|spending charges "
    r"soll|belastung(?:en)?|ausgang|ausgange|ausgaben? debitos?|debe|cargos?|retiros?|gastos? uscit[ae]"
    r"|addebit[oi]|dare "
    r"af|debet|uit|uitgaven saidas?|despesas? depenses?|sorties? uttag|ut obciazenia|wydatki "
    r"расходы?|списание|дебет 支出|出金\w*|お?支払\w*|お引出\w*|출금\w*"
)
_IN = (
    r"(?:paid|money|cash|amount|funds)_in|^in$ inflows?|incomings?|credits?(?!_card|_limit)|cr deposits?"
    r"|income|received "
    r"receipts|revenues?|earnings|lodgements? haben|gutschrift(?:en)?|eingang|eingange|einnahmen? "
    r"creditos?|haber|abonos?|ingresos?|depositos? entrat[ae]|accredit[oi]|avere bij|inkomsten entradas?|receitas? "
    r"recettes?|entrees? insattning(?:ar)? uznania|wpływy доходы?|приход|поступление|зачисление|кредит "
    r"收入|入金\w*|お?預\w*|입금\w*"
)
# The first that fits counts.
_ROLES = (
    (
        Role.BALANCE,
        r"balance|bal|running|cumulative|ytd \w*saldo|kontostand|bestand solde остаток|баланс \w*残高|余额|잔액",
    ),
    (
        Role.DATE,
        r"date|time|timestamp|day|when|posted \w*datum|\w*stag|valuta_?datum|wertstellung fecha|data дата 日付|日期",
    ),
    (Role.YEAR, r"^(?:fiscal_|tax_)?year$ ^jahr$ ^annee$ ^anno$ ^ano$ ^jaar$ ^год$"),
    (Role.CODE, r"id|no|nr|ref|code|zip|postcode|phone|iban|index|(?:check|cheque)_number|number$ \w*nummer|numero"),
    (Role.OUT, _OUT),
    (Role.IN, _IN),
    (Role.PAYMENTS, r"payments"),
    (
        Role.QUANTITY,
        r"qty|quantity|units|pieces|pcs|hours menge|anzahl|stuck quantite|cantidad|quantita|aantal количество",
    ),
    (
        Role.UNIT_PRICE,
        r"^(?!.*(?:total|gesamt)).*(?:price|unit_cost|each|per_\w+|^rate$|\w*preis|prix|precio|prezzo|prijs|цена)",
    ),
    (Role.FEE, r"fees?|commission gebuhr(?:en)? frais comision"),
    (
        Role.AMOUNT,
        r"amounts?|amt|value|total|subtotal|sum|costs?|gross|net|actual|paid|sales \w*betrag|umsatz|summe|gesamt\w*"
        r"|kosten montant "
        r"importe|monto|importo|valor \w*bedrag belopp|beløp|beløb kwota castka tutar сумма 金額|金额|금액",
    ),
    (
        Role.CURRENCY,
        r"currency|ccy|curr wahrung|waehrung devise|moneda|divisa|moeda|valuta|munt|waluta валюта 通貨|币种",
    ),
    (Role.STATUS, r"status|state estado|statut|stato статус"),
    (Role.CATEGORY, r"category kategorie?|kategoria categorie|categoria категория"),
    (
        Role.PARTY,
        r"merchant|payee|vendor|shop|store|counter_?party|beneficiary|recipient \w*empfanger\w*|auftraggeber"
        r"|begunstigter "
        r"beneficiaire|comercio|naam",
    ),
    (
        Role.DESCRIPTION,
        r"description|details?|narrative|narration|memo|particulars|reference|notes?|remarks?|text|transaction$ "
        r"verwendungszweck|buchungstext|beschreibung libelle concepto|descripcion descrizione"
        r"|causale descricao|historico "
        r"omschrijving|mededelingen beskrivning opis описание|назначение 摘要|内容",
    ),
)
_PATTERNS = [(role, any_word(listed)) for role, listed in _ROLES]

# What a column that marks the direction holds.
MARKS_OUT = any_word(f"{_OUT} d|db|s|dbit|purchase|payment|sale|charge|lastschrift|ausgabe|debito")
MARKS_IN = any_word(f"{_IN} c|h|k|crdt|refund|return|salary")
# "Debit" under this is a kind of card.
HOW_PAID = any_word("method|card|paid_(?:by|with)|payment|tender|account|grade|class")
# Words in rows that are surely money in, and in those that pay a card off.
EARNED = ("salary", "payroll", "wages", "paycheck", "income", "gehalt", "lohn", "salaire", "nomina", "stipendio")
CARD_PAID_OFF = ("thank", "thankyou", "autopay")
# In headers.
SHOPS = any_word("merchant|shop|store|card_?member|card_?holder")
OWED = any_word("due|outstanding|owed|owing|unpaid")
PEOPLE = any_word(
    r"name|person|student|employee|member|holder|client|customer|player|payer|paid_by|zahlungspflichtige?r?"
)
DURATION = any_word("hours|hrs|duration|time_(?:spent|worked)|stunden|dauer")
# In the last rows: a figure that is worked out from the others.
DERIVED = any_word(
    r"average|avg|mean|median|max(?:imum)?|min(?:imum)?|net|left_over|remaining|difference|profit|savings|per_\w+|durchschnitt"
)
THE_AMOUNT = any_word(
    r"(?:transaction_|line_)?(?:amount|total)(?:_price|_cost|_amount)? gross|actual betrag montant importe?o? bedrag"
)
COSTS = any_word(r"costs?|paid|charge|price kosten")
TAKINGS = any_word(r"sales|salary|wages?|profit|turnover|pay")
# In a sheet's name: it repeats or foresees the others, and is not added to them.
STANDS_APART = any_word("summary|overview|totals?|all|budget|plan(?:ned)?|forecast|estimates?|template|old|copy|backup")
# Said of a payment that did not happen.
NOT_MADE = any_word(r"declined|failed|reverted|cancell?ed|rejected|denied|void(?:ed)? storniert|abgelehnt annule")
TOTAL = any_word(r"\w*totals?|sum|\w*summe|gesamt\w*|totale|totaal|totalt|summa|suma|razem итого|всего 合计|合計")
# In a cell: the row states a balance, and is no payment.
BALANCE_ROW = any_word(
    r"(?:opening|closing|starting|beginning|ending|previous|new|final|available|current|account)_balance ^balance$ "
    r"(?:brought|carried)_forward|balance_(?:forward|b_f|c_f|as_of|at|on) (?:anfangs|end|schluss|begin|eind)saldo "
    r"(?:alter|neuer)_(?:saldo|kontostand)|^kontostand|^saldo|^solde|(?:ancien|nouveau)_solde"
)


def label_key(label: str) -> str:
    """ "PaidOut (EUR)" is "paid out"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    return key_of(re.sub(r"[(\[][^()\[\]]*[)\]]", "", spaced)) or key_of(spaced)


@functools.lru_cache(2000)
def role_of(label: str) -> Role:
    key = label_key(label) if len(label) < 60 else ""
    roles = [role for role, pattern in _PATTERNS if pattern.search(key)]
    # One column for both, as in "Debit/Credit".
    if roles[:2] == [Role.OUT, Role.IN]:
        return Role.AMOUNT
    return roles[0] if roles else Role.OTHER
