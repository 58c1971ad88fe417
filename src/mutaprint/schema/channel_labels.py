"""Translation of other tools' channel labels to the registry's."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.schema.mutation_types import (
    CUSTOM,
    DBS78,
    MUTATION_TYPES,
    MutationType,
    get_substitution_channel,
    reverse_complement,
)

type LabelParser = Callable[[str], str | None]

# With more unknown labels than this beside a complete type, the table has a classification of its own.
_MAX_UNKNOWN_LABELS = 3
_STRANDED = re.compile(
    r"(?P<strand>[TUBNQ])[:.](?P<label>.{4,})|(?P<stem>.+?)[-_.: ](?P<word>UNTRANSCRIBED|TRANSCRIBED)"
)
_LEFT, _RIGHT = "(?P<left>[ACGT]{1,2})", "(?P<right>[ACGT]{1,2})"
_REF, _ALT = "(?P<ref>[ACGT])", "(?P<alt>[ACGT])"
_BRACKETED = re.compile(rf"{_LEFT}[\[.(]{_REF}(?:-?>|[./]){_ALT}[\].)]{_RIGHT}")
_ARROW = re.compile(r"([ACGT]{3}|[ACGT]{5})-?>([ACGT])")
# Without punctuation a label has several readings; only one of them fits all the labels of a table.
_BASE_ORDERS = tuple(
    re.compile(pattern.replace("{1,2}", flank))
    for pattern in (
        f"{_LEFT}{_REF}{_RIGHT}{_ALT}",  # ACAA: ICAMS
        f"{_REF}{_ALT}{_LEFT}{_RIGHT}",  # C>A@A_A: FFPEsig; caaa: SigMA; CA A.A: SomaticSignatures
        f"{_LEFT}{_REF}{_ALT}{_RIGHT}",  # A[CA]A
        f"{_REF}{_ALT}{_LEFT}(?P=ref){_RIGHT}",  # C>A:ACA: PCAWG; C>A_ACA: musicatk
        f"{_LEFT}{_REF}{_RIGHT}(?P=ref){_ALT}",  # ACA:C>A
        f"{_LEFT}{_REF}{_RIGHT}(?P=left){_ALT}(?P=right)",  # ACA>AAA
    )
    for flank in ("", "{2}")
)
_FILLERS = re.compile(r"TO|IN| AT |[\W_NX]")
_DOUBLET = re.compile(r"([ACGT]{2})(?:-?>|[:_.])?([ACGT]{2})")
_SIGPROFILER_INDEL = re.compile(r"X?(?P<size>\d)[\W_](?P<event>DEL|INS)[\W_](?P<kind>[CTRM])[\W_](?P<n>\d)")
_PCAWG_INDEL = re.compile(
    r"(?P<event>DEL|INS)[:_.](?P<kind>C|T|REPEATS|MH)[:_.](?P<size>\d)[+.]?[:_.](?P<n>\d)[+.]?"
)
# MutationalPatterns (2bp_deletion_1) and SignatureAnalyzer (2del1) count the deleted copy as a repeat.
_SPELLED_INDEL = re.compile(
    r"X?(?P<unit>[CT2-5])[+.]?(?:BP)?_?(?P<event>DEL|INS)(?:ETION|ERTION)?(?P<homology>M|_WITH_MICROHOMOLOGY)?_?(?P<n>\d)[+.]?"
)


def _parse_substitution(pattern: re.Pattern[str], label: str) -> str | None:
    match = pattern.fullmatch(label)
    if match is None or match["ref"] == match["alt"] or len(match["left"]) != len(match["right"]):
        return None
    return f"{match['left']}[{match['ref']}>{match['alt']}]{match['right']}"


def _parse_bases(pattern: re.Pattern[str], label: str) -> str | None:
    return _parse_substitution(pattern, _FILLERS.sub("", label))


def _parse_arrow(label: str) -> str | None:
    if match := _ARROW.fullmatch(label):
        context, middle = match[1], len(match[1]) // 2
        return _parse_substitution(
            _BRACKETED, f"{context[:middle]}[{context[middle]}>{match[2]}]{context[middle + 1 :]}"
        )
    return None


def _parse_doublet(label: str) -> str | None:
    if match := _DOUBLET.fullmatch(label):
        for ref, alt in (match.groups(), map(reverse_complement, match.groups())):
            if f"{ref}>{alt}" in DBS78.channels:
                return f"{ref}>{alt}"
    return None


def _parse_indel(label: str) -> str | None:
    if match := _SIGPROFILER_INDEL.fullmatch(label) or _PCAWG_INDEL.fullmatch(label):
        return f"{match['size']}:{match['event'].title()}:{match['kind'][0]}:{match['n']}"
    if match := _SPELLED_INDEL.fullmatch(label):
        size, kind = (match["unit"], "R") if match["unit"].isdigit() else ("1", match["unit"])
        count = int(match["n"]) - (match["event"] == "DEL" and not match["homology"])
        return f"{size}:{match['event'].title()}:{'M' if match['homology'] else kind}:{count}"
    return None


def _parse_stranded(parse: LabelParser, label: str) -> str | None:
    if channel := parse(label):
        return channel
    match = _STRANDED.fullmatch(label)
    channel = match and parse(match["label"] or match["stem"])
    return f"{match['strand'] or match['word'][0]}:{channel}" if match and channel else None


def _normalize_label(label: str) -> str:
    """Drop punctuation, the X that R puts before a digit, and the 9 that closes ID89's open bins."""
    return normalize_name(re.sub(r"^X(?=[\d.])|(?<=\d[,.])9(?=[).])", "", label))


@cache
def _index_other_channels() -> dict[str, str]:
    """The registered channels that the parsers above do not cover, by normalised label."""
    return {
        _normalize_label(channel): channel
        for mutation_type in MUTATION_TYPES.values()
        if not any(parse(mutation_type.channels[0].upper()) for parse in _PARSERS[:-1])
        for channel in mutation_type.channels
    }


def _parse_other(label: str) -> str | None:
    return _index_other_channels().get(_normalize_label(label))


# A tie goes to the earlier parser: each of ICAMS's doublets (ACCA) is also a valid substitution.
_UNSTRANDED_PARSERS: tuple[LabelParser, ...] = (
    partial(_parse_substitution, _BRACKETED),
    _parse_arrow,
    _parse_doublet,
    _parse_indel,
    *(partial(_parse_bases, pattern) for pattern in _BASE_ORDERS),
)
_PARSERS: tuple[LabelParser, ...] = (
    *(partial(_parse_stranded, parse) for parse in _UNSTRANDED_PARSERS),
    _parse_other,
)


def is_channel(label: str) -> bool:
    """Whether any supported notation reads `label` as a channel."""
    return len(label) < 64 and any(parse(label.upper()) for parse in _PARSERS)


def standardize_channel_labels(
    labels: Sequence[str], source: str, *, allow_missing: bool = False
) -> tuple[MutationType, list[str]]:
    """Return the mutation type of `labels`, and its channel for each label.

    Labels of no registered type are kept, as a custom type. Duplicate and missing channels are errors.
    """
    parsed = _parse_labels(labels)
    channels = {channel for channel in parsed if channel}
    custom = MutationType(CUSTOM, tuple(labels)), list(labels)
    mutation_type = min(
        MUTATION_TYPES.values(),
        key=lambda known: (len(channels.difference(known.channels)), len(known.channels)),
    )
    known = set(mutation_type.channels)
    unknown = [label for label, channel in zip(labels, parsed, strict=True) if channel not in known]
    if 2 * len(unknown) >= len(labels) or (len(unknown) > _MAX_UNKNOWN_LABELS and known <= channels):
        reject_duplicates(labels, source, "channel")
        return custom
    if unknown:
        raise InputError(
            f"{source}: not among the {mutation_type.name} channels: {format_truncated_list(unknown)}"
        )
    standard = [channel or "" for channel in parsed]
    reject_duplicates(standard, source, "channel")
    if not allow_missing and (
        missing := [channel for channel in mutation_type.channels if channel not in channels]
    ):
        raise InputError(f"{source}: missing {mutation_type.name} channels: {format_truncated_list(missing)}")
    return mutation_type, standard


def _parse_labels(labels: Sequence[str]) -> list[str | None]:
    """Apply the parser that reads most labels."""
    best: list[str | None] = [None] * len(labels)
    for parse in _PARSERS:
        best = max(best, [parse(label.upper()) for label in labels], key=_score_reading)
        if None not in best and not _score_reading(best)[1]:
            break
    folded = [channel and _convert_to_pyrimidine(channel) for channel in best]
    # Labels on both strands, as in RNA signatures, stay distinct.
    is_both_strands = len(set(best)) > 1.25 * len(set(folded))
    return best if is_both_strands else folded


def _score_reading(channels: list[str | None]) -> tuple[int, int]:
    """Prefer fewer unread labels, then fewer purine references, which a wrong base order produces."""
    return -channels.count(None), -sum(
        "[A>" in channel or "[G>" in channel for channel in channels if channel
    )


def _convert_to_pyrimidine(channel: str) -> str:
    match = _BRACKETED.fullmatch(channel)
    return (
        get_substitution_channel(match["left"] + match["ref"] + match["right"], match["alt"])
        if match
        else channel
    )


def reject_duplicates(names: Sequence[str], source: str, description: str) -> None:
    if len(set(names)) < len(names):
        duplicates = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"{source}: repeated {description}: {format_truncated_list(duplicates)}")
