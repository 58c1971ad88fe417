"""Which of a VCF's sample columns are tumours and which are normals.

Each column takes its role from the first of these that gives it one: the options, the header, its name.
`_assign_remaining_columns` decides the rest.
"""

import re
from dataclasses import dataclass, field
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.io.text import decode_text, normalize_id, normalize_text
from mutaprint.io.variants.options import VariantReadOptions


class Role(Enum):
    TUMOUR = "tumour"
    NORMAL = "normal"


_DECLARATIONS = {
    Role.NORMAL: (
        r"normal_sample=(.+)",
        r"SAMPLE=<ID=([^,>]+),(?:.*,)?Genomes=Germline[,>]",
        r"SAMPLE=<ID=NORMAL,(?:.*,)?(?:SampleName|NAME)=([^,>]+)",
        r'GATKCommandLine.* normal_sample_name=(?!null)([^\s"]+)',
        r'NORMAL="?Sample=([^,"\n]+)',
    ),
    Role.TUMOUR: (
        r"tumou?r_sample=(.+)",
        r"SAMPLE=<ID=([^,>]+),(?:.*,)?Genomes=(?:Germline;)?Tumou?r",
        r"SAMPLE=<ID=TUMOU?R,(?:.*,)?(?:SampleName|NAME)=([^,>]+)",
        r'GATKCommandLine.* tumor_sample_name=(?!null)([^\s"]+)',
        r'TUMOR="?Sample=([^,"\n]+)',
    ),
}
_DECLARATION_PATTERNS = {
    role: re.compile(f"\n##(?:{'|'.join(patterns)})".encode()) for role, patterns in _DECLARATIONS.items()
}
_PEDIGREE = re.compile(rb"\n##PEDIGREE=<(.*Original=.*)>")
# The option takes several names, up to the next option.
_OCTOPUS_NORMALS = re.compile(
    rb'\n##octopus=.*(?: -N|--normal-samples?(?:\[\d*\])?)((?:[ =][^\s"-][^\s"]*)+)'
)
# MuTect writes a column of this name when it was run without a normal.
_ABSENT_NORMAL = "none"
_STANDARD_NAMES = {"TUMOR": Role.TUMOUR, "TUMOUR": Role.TUMOUR, "NORMAL": Role.NORMAL, "NONE": Role.NORMAL}
# A word, a letter after a number or separator (P1N, P1_T2), or a TCGA barcode's sample type.
_NAME_PATTERNS = {
    Role.NORMAL: re.compile(
        r"(?<![a-z])(normal|norm|germline|control|ctrl|blood|pbmc|wbc|buffy|non.?tumou?r)(?![a-z])"
        r"|(?-i:Normal)|(^|[\d_.-])N\d{0,2}($|[_.-])|^TCGA-..-.{4}-1",
        re.I,
    ),
    Role.TUMOUR: re.compile(r"(?<!non)(?<!non.)tumou?r|(^|[\d_.-])T\d{0,2}($|[_.-])|^TCGA-..-.{4}-0", re.I),
}


@dataclass
class SampleColumns:
    """Column indices by role."""

    tumours: list[int] = field(default_factory=list)
    normals: list[int] = field(default_factory=list)
    # Whether the header names a normal, which need not be a column.
    declares_normal: bool = False
    # Pairs of an option's name and a value of it that matched a column.
    matched_patterns: set[tuple[str, str]] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)


def select_sample_columns(
    path: Path, names: dict[int, str], metadata: bytes, options: VariantReadOptions
) -> SampleColumns:
    """`names` has the name of each sample column by its index, and `metadata` the header's lines."""
    declared_roles = _parse_declarations(path, metadata)
    result = SampleColumns(declares_normal=Role.NORMAL in declared_roles.values())
    if not names:
        return result
    given_roles: dict[int, Role] = {}
    for role, patterns in ((Role.TUMOUR, options.tumour), (Role.NORMAL, options.normal)):
        for pattern in patterns:
            if indices := _match_columns(names, normalize_text(pattern)):
                result.matched_patterns.add((role.value, pattern))
                given_roles |= dict.fromkeys(indices, role)
    stated_roles = {
        index: stated_role
        for index, name in names.items()
        if (stated_role := declared_roles.get(name) or _STANDARD_NAMES.get(name.upper()))
    }
    roles = stated_roles | given_roles
    inferred_roles = _infer_roles({i: name for i, name in names.items() if i not in roles}, len(names), roles)
    roles |= inferred_roles
    has_given_tumour = Role.TUMOUR in given_roles.values()
    if options.tumour and not given_roles and len(names) > 1 and Role.NORMAL not in roles.values():
        raise InputError(
            f"{path}: no sample column is {format_truncated_list(options.tumour)}; "
            f"it has {format_truncated_list(names.values())}"
        )
    assumed_roles = _assign_remaining_columns(path, names, roles, inferred_roles, has_given_tumour)
    roles |= assumed_roles
    result.normals = [
        i for i, name in names.items() if roles.get(i) is Role.NORMAL and name != _ABSENT_NORMAL
    ]
    tumour_roles = given_roles if has_given_tumour else roles
    result.tumours = [index for index in names if tumour_roles.get(index) is Role.TUMOUR]
    if not result.tumours:
        raise InputError(f"{path}: has only the normal {format_truncated_list(names.values())}; see `tumour`")
    if len(names) > 1:
        result.warnings = _describe_assumptions(
            names, result, {*inferred_roles, *assumed_roles}, assumed_roles
        )
    return result


def _match_columns(names: dict[int, str], pattern: str) -> list[int]:
    """Match by name, else by wildcard, else by number among the samples."""
    return (
        [index for index, name in names.items() if name == pattern]
        or [index for index, name in names.items() if fnmatchcase(name, pattern)]
        or [index for number, index in enumerate(names, 1) if str(number) == pattern]
    )


def _parse_declarations(path: Path, metadata: bytes) -> dict[str, Role]:
    """Return the role of each sample name that the header declares."""
    originals, derived = [], []
    for line in _PEDIGREE.findall(metadata):
        attributes = dict(item.partition(b"=")[::2] for item in line.split(b","))
        originals.append(attributes.get(b"Original", b""))
        derived.append(attributes.get(b"Derived") or attributes.get(b"ID", b""))
    # In a chain such as blood, primary, metastasis, only the root is a normal.
    roles = dict.fromkeys(originals, Role.NORMAL) | dict.fromkeys(derived, Role.TUMOUR)
    for role in (Role.TUMOUR, Role.NORMAL):
        roles |= dict.fromkeys(map(b"".join, _DECLARATION_PATTERNS[role].findall(metadata)), role)
    for values in _OCTOPUS_NORMALS.findall(metadata):
        roles |= dict.fromkeys(values[1:].split(), Role.NORMAL)
    return {normalize_id(decode_text(name, path)).strip('"'): role for name, role in roles.items()}


def _infer_roles(names: dict[int, str], column_count: int, known_roles: dict[int, Role]) -> dict[int, Role]:
    """Return the roles that `names` suggest. If all look like normals, the study is of normal tissue."""
    roles = {}
    for index, name in names.items():
        matches = [role for role, pattern in _NAME_PATTERNS.items() if pattern.search(name)]
        if len(matches) == 1:
            roles[index] = matches[0]
    normal_count = [*roles.values(), *known_roles.values()].count(Role.NORMAL)
    return roles if normal_count < column_count else {}


def _assign_remaining_columns(
    path: Path,
    names: dict[int, str],
    roles: dict[int, Role],
    inferred_roles: dict[int, Role],
    has_given_tumour: bool,
) -> dict[int, Role]:
    """The other column of a pair is the normal. Further columns are tumours, unless `tumour` selects some."""
    remaining = [index for index in names if index not in roles]
    if len(names) == 2 and remaining and Role.NORMAL not in roles.values():
        if len(remaining) == 2 or inferred_roles:
            raise InputError(
                f"{path}: nothing says which of the columns {format_truncated_list(names.values())} is the "
                "tumour; give its name or number with `tumour` (or both, if both are)"
            )
        return dict.fromkeys(remaining, Role.NORMAL)
    return {} if has_given_tumour else dict.fromkeys(remaining, Role.TUMOUR)


def _describe_assumptions(
    names: dict[int, str], columns: SampleColumns, unstated: set[int], assumed_roles: dict[int, Role]
) -> list[str]:
    """Return a warning for each role that neither the options nor the header gave, and for unused columns."""
    selected = {*columns.tumours, *columns.normals}
    # With a known normal and no known tumour, the other columns are plainly the tumours.
    is_evident = columns.normals and assumed_roles.keys() >= set(columns.tumours)
    assumed_tumours = [i for i in columns.tumours if i in (assumed_roles if columns.normals else unstated)]
    groups = {
        "took {} as the normal, whose alleles are germline": [i for i in columns.normals if i in unstated],
        "counted {} as tumours": [] if is_evident else assumed_tumours,
        "ignored the sample columns {}": [index for index in names if index not in selected],
    }
    return [
        message.format(format_truncated_list(names[index] for index in indices))
        + " (see `tumour` and `normal`)"
        for message, indices in groups.items()
        if indices
    ]
