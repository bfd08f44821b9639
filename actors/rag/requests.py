"""Requests that are about documents as wholes, rather than about something in them."""

import re

_DOCUMENT = (
    r"(?:(?:this|that|the|these|my|both)(?: whole| entire| attached)?(?: (?:file|doc|document|pdf|sheet"
    r"|spreadsheet|deck|slide|presentation|picture|photo|text|report|paper|article|contract|thing)s?)?"
    r"|it|them|everything|\S+\.\w{2,4})"
)
_SUMMARY = re.compile(
    r"(?i)(?:(?:please|can|could|would|you|give|write|make|me|i"
    r"|need|want|an?|the|what|are|is|short|brief|quick|briefly) )*"
    rf"(?:summar(?:y|i[sz]e)|tl;?dr|overview|gist|main points|key points)(?: (?:of |in |from )?{_DOCUMENT})?"
    r"(?:,? (?:please|briefly|for me|(?:in|as|with) (?!the |page|section|slide)[\w -]{1,40}))*\W*"
    rf"|what(?:'s| is| does| are) (?:in )?{_DOCUMENT}(?: about| say| contain)?\W*"
)
_WHOLE = (
    r"(?:them|these|those|both|it|this|that|the|my|two|last|old|new|older|newer|earlier|previous|other|first|second|one|ones"
    r"|and|with|to|from|against|vs|versus|between|in|of|since|for me|please|\S+\.\w{2,4}|(?:file|doc"
    r"|document|pdf|version"
    r"|draft|sheet|contract|lease|text|report|agreement|statement)s?)"
)
_COMPARISON = re.compile(
    r"(?i)(?:(?:please|can|could|you|show|tell|give|list|me|the|what(?:['’]?s)?|is|are|has|have|was|any"
    r"|anything|there) )*"
    r"(?:compare|diff|differences?|changed|changes|different|how (?:do|does|are"
    rf"|is)(?= .*differ))(?: (?:{_WHOLE}|they|differ|different))*\W*"
)


def wants_summary(question: str) -> bool:
    return bool(_SUMMARY.fullmatch(question.strip()))


def wants_comparison(question: str) -> bool:
    return bool(_COMPARISON.fullmatch(question.strip()))
