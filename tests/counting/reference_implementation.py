"""The reference implementation of the counting rules: one record at a time, on strings."""

from collections import Counter, defaultdict

from mutaprint.schema.mutation_types import DBS78, ID89, reverse_complement

STRANDED_NAMES = {"SBS96": "SBS384", "SBS1536": "SBS6144", "DBS78": "DBS186", "ID83": "ID415"}


def get_sbs1536_channel(sequence, index, alt):
    context = sequence[max(index - 2, 0) : index + 3]
    if len(context) < 5 or "N" in context:
        return None
    if context[2] in "AG":
        context, alt = reverse_complement(context), reverse_complement(alt)
    return f"{context[:2]}[{context[2]}>{alt}]{context[3:]}"


def trim_alleles(index, ref, alt):
    while ref and alt and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    while ref and alt and ref[0] == alt[0]:
        index, ref, alt = index + 1, ref[1:], alt[1:]
    return index, ref, alt


def align_left(sequence, index, unit):
    while index and sequence[index - 1] == unit[-1]:
        index, unit = index - 1, unit[-1] + unit[:-1]
    return index, unit


def count_copies(unit, sequence):
    copies = 0
    while sequence.startswith(unit * (copies + 1)):
        copies += 1
    return copies


def get_id83_channel(before, unit, after, event):
    copies, homology = count_copies(unit, after), 0
    while after[homology : homology + 1] == unit[homology % len(unit)]:
        homology += 1
    if copies < 5 and "N" in before + after[homology : homology + 1]:
        return None
    length = min(len(unit), 5)
    if length == 1:
        return f"1:{event}:{'C' if unit in 'CG' else 'T'}:{min(copies, 5)}"
    if event == "Del" and copies == 0 and homology:
        return f"{length}:Del:M:{min(homology, 5)}"
    return f"{length}:{event}:R:{min(copies, 5)}"


def get_id89_channel(before, unit, after, event):
    """`before` is one base, or empty at the start of the contig."""
    get_label = get_single_base_label if len(unit) == 1 else get_multi_base_label
    label = get_label(before or "N", unit, after + "N", event)
    return label if label in ID89.channels else None


def get_single_base_label(x, base, after, event):
    copies = count_copies(base, after)
    y, repeats = after[copies], copies + (event == "Del")
    if base in "AG":
        x, base, y = reverse_complement(x + base + y)
    if base == "T":
        repeat_bin = "8," if repeats >= 8 else "5,7" if repeats >= 5 else "1,4" if event == "Del" else "0,4"
        return f"{x}[{event}(T):R({repeat_bin})]{y}"
    if event == "Ins":
        if repeats == 0 and x in "AN" and y in "ATN":
            return f"{x}[Ins(C):R0]{y}"
        return f"Ins(C):R({'7,' if repeats >= 7 else '4,6' if repeats >= 4 else '0,3'})"
    if repeats >= 6:
        return "Del(C):R(6,)"
    return "[Del(C):R(1,5)]G" if y == "G" else f"[Del(C):R{repeats if repeats < 4 else '(4,5)'}]{y}"


def get_multi_base_label(_, bases, after, event):
    length = len(bases)
    spans = [
        (count_copies(bases[:size], after) * size, count_copies(bases[:size], bases) * size, size)
        for size in range(1, length + 1)
    ]
    flank_span, event_span, size = max(
        spans, key=lambda span: (span[0], span[1] - span[2], span[1], -span[2])
    )
    length_bin = "2,4" if length <= 4 else "5,"
    if event == "Ins":
        copies = flank_span // size if event_span == length else 0
        return (
            f"Ins({length_bin}):R{copies}" if copies <= 1 else f"Ins(2,):R({'2,4' if copies <= 4 else '5,'})"
        )
    if flank_span == 0:
        return f"Del({length_bin}):R1"
    if event_span == length:
        copies = (length + flank_span) // size
        if size <= 2:
            return "Del(2,8):U(1,2):R(2,4)" if copies <= 4 else "Del(2,):U(1,2):R(5,)"
        return "Del(3,):U(3,):R2" if copies == 2 else "Del(3,):U(3,):R(3,)"
    homology = min(event_span, flank_span)
    if length <= 5:
        return {1: "Del(2,5):M1", 2: "Del(3,5):M2"}.get(homology, "Del(4,5):M(3,4)")
    return f"Del(6,):M{homology if homology < 4 else '(4,)'}"


def get_transcription_strand(transcripts, index, bases):
    """`transcripts` are (start, end, strand), 0-based and half-open."""
    strands = {strand for start, end, strand in transcripts if start <= index < end}
    if not strands:
        return "N"
    if set(bases) & set("AG") and set(bases) & set("CT"):
        return "Q"
    if len(strands) == 2:
        return "B"
    return "U" if (strands == {"+"}) == (bases[0] in "CT") else "T"


def get_replication_strand(regions, index, base):
    directions = [direction for start, end, direction in regions if start <= index < end]
    if len(directions) != 1:
        return "N"
    return "L" if (directions == ["left"]) == (base in "CT") else "R"


def count_sample(sequence, records, transcripts=None, replication=None):
    """The non-zero counts by class and channel, for (position, ref, alt) records on one contig."""
    changes, indels, complex_indels = set(), set(), set()
    for position, ref, alt in records:
        if len(ref) == len(alt):
            changes |= {
                (position - 1 + offset, base) for offset, base in enumerate(alt) if base != ref[offset]
            }
            continue
        index, ref, alt = trim_alleles(position - 1, ref, alt)
        if ref and alt:
            complex_indels.add((index, ref, alt))
        else:
            indels.add((*align_left(sequence, index, ref or alt), "Del" if ref else "Ins"))
    counts = defaultdict(Counter)

    def add(name, channel, strand=None):
        if channel:
            counts[name][channel] += 1
            if strand and transcripts is not None:
                counts[STRANDED_NAMES[name]][f"{strand}:{channel}"] += 1

    def get_strand(index, bases):
        return get_transcription_strand(transcripts or (), index, bases)

    sbs1536 = {change: get_sbs1536_channel(sequence, *change) for change in changes}
    for (index, _), channel in sbs1536.items():
        add("SBS1536", channel, get_strand(index, sequence[index]))
        add("SBS96", channel and channel[1:-1], get_strand(index, sequence[index]))
        if channel and replication is not None:
            add("SBS288R", f"{get_replication_strand(replication, index, sequence[index])}:{channel[1:-1]}")
        near = sorted(change for change in changes if index - 1 <= change[0] <= index + 2)
        if [other for other, _ in near] == [index, index + 1] and any(sbs1536[change] for change in near):
            ref, alt = sequence[index : index + 2], near[0][1] + near[1][1]
            label = f"{ref}>{alt}"
            if label not in DBS78.channels:
                label = f"{reverse_complement(ref)}>{reverse_complement(alt)}"
            add("DBS78", label, get_strand(index, ref) if label[:2] in ("CC", "CT", "TC", "TT") else "Q")
    for index, unit, event in indels:
        flanks = sequence[max(index - 1, 0) : index], unit, sequence[index + len(unit) * (event == "Del") :]
        channel = get_id83_channel(*flanks, event)
        add("ID83", channel, get_strand(index - 1, unit))
        add("ID89", channel and get_id89_channel(*flanks, event))
    for _ in complex_indels:
        add("ID89", "Complex")
    for label, count in list(counts.get("SBS384", {}).items()):
        shares = {"T": (count + 1) // 2, "U": count // 2} if label[0] == "B" else {label[0]: count}
        counts["SBS288"] += Counter({strand + label[1:]: share for strand, share in shares.items()})
    return {name: dict(channels) for name, channels in counts.items()}
