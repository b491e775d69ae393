"""How a platform's file was read and fitted, in words and as facts."""

import math
from typing import Any

from cext3.advice.answer import Section, reading_sentences, section
from cext3.advice.platform import FittedPlatform, NoSignal, Platform
from cext3.calibration.selection import FEWEST_TESTED, LEAST_GAIN, Selection
from cext3.readers.user_options import PlatformOptions

_SOURCES = {
    "column": "named in the log",
    "items table": "from the table of items",
    "items": "the items themselves, since none are named (see --creator-column and --items)",
}
_KINDS = {
    "distance": "falls with the distance between a user and a creator",
    "dot": "is the dot product of a user's taste and a creator's direction",
    "cosine": "is the cosine between a user and a creator",
}


def reading_of(platform: Platform | NoSignal) -> dict[str, Any]:
    if isinstance(platform, Platform):
        return platform.base.reading
    segments = platform.log.segments
    return platform.log.reading | {
        "dimensions": platform.selection.dimensions,
        "segments": len(segments.names) if segments else 0,
        "clustered": False,
        "scale": 1.0,
    }


def reading_section(platform: Platform | NoSignal, file: str, *more: str) -> Section:
    reading = reading_of(platform)
    sentences = reading_sentences(reading)
    if isinstance(platform, NoSignal):
        sentences.append(f"Read as interactions: {reading['users']:,} users.")
    else:
        source = "found by k-means (--segments)" if reading["clustered"] else "named in the file"
        sentences.append(
            f"Read as {reading['kind']}: {reading['users']:,} users in {reading['dimensions']} "
            f"dimensions, and {reading['segments']} segments {source}."
        )
    if reading["kind"] == "embeddings":
        sentences.append(
            f"Relevance falls to zero at a distance of {reading['scale']:.4g} (--scale)."
        )
    else:
        sentences.append(
            f"{reading['n_creators']:,} creators, {_SOURCES[reading['creators_are']]}."
        )
    for key, title in (("creators", "Creators"), ("items_table", "Items")):
        if key in reading:
            sentences.append(f"{title}: " + " ".join(reading_sentences(reading[key])))
    return section(f"How {file} was read", [*sentences, *more])


def calibration_facts(platform: Platform | NoSignal) -> dict[str, Any] | None:
    if not isinstance(platform, FittedPlatform | NoSignal):
        return None
    chosen = platform.selection
    facts = {
        "held_out_gain": chosen.gain.mean,
        "held_out_gain_low": chosen.gain.mean - chosen.gain.margin,
        "held_out_gain_high": chosen.gain.mean + chosen.gain.margin,
        "held_out_rows": chosen.tested_rows,
        "signal": chosen.has_signal,
        "relevance": chosen.kind,
        "dimensions": chosen.dimensions,
        "tried": [
            {"relevance": kind, "dimensions": size, "validation_gain": gain}
            for (kind, size), gain in sorted(chosen.tried.items())
        ],
    }
    if isinstance(platform, NoSignal):
        return facts | {"sharpness": None, "temperature": None}
    sharpness = platform.game.sharpness * platform.scale
    return facts | {"sharpness": sharpness, "temperature": 1 / sharpness}


def _held_out(chosen: Selection) -> str:
    mean, margin = chosen.gain.mean, chosen.gain.margin
    return (
        f"{mean:z.3f} nats a row [{mean - margin:z.3f}, {mean + margin:z.3f}] over popularity "
        f"alone, on {chosen.tested_rows:,} rows that the fit never saw"
    )


def fit_section(platform: FittedPlatform, options: PlatformOptions) -> Section:
    chosen, game = platform.selection, platform.game

    def origin(flag: str) -> str:
        return f"set by --{flag}" if getattr(options, flag) else f"fitted; --{flag}"

    temperature = 1 / (game.sharpness * platform.scale)
    sharpness = f"Users choose at a temperature of {temperature:.3g} (fitted; --temperature)"
    if options.temperature:
        sharpness = (
            f"--temperature is {options.temperature:g}, though the fit gives {temperature:.3g}"
        )
    return section(
        "What the log tells",
        [
            f"Held-out gain: {_held_out(chosen)}. That makes a user's next creator "
            f"{math.exp(chosen.gain.mean):.1f} times as likely.",
            f"Relevance {_KINDS[chosen.kind]} ({chosen.kind}: {origin('relevance')}), in "
            f"{chosen.dimensions} dimensions ({origin('dimensions')}).",
            f"{sharpness}; lower is sharper.",
            "Each creator has a quality, which explains the part of its audience that its position "
            "does not (--no-quality)."
            if options.quality
            else "All creators have the same quality (--no-quality).",
        ],
    )


def why_no_signal(chosen: Selection) -> list[str]:
    if not chosen.tried:
        return [
            "The log is too small to tell tastes from chance. Too few users share a creator for "
            f"{FEWEST_TESTED} rows to be held out. Export more users, or a longer period."
        ]
    return [
        "The log shows no tastes: knowing who a user is says no more of its next creator than "
        f"popularity does. The best model gains {_held_out(chosen)}, and must clearly gain "
        f"{LEAST_GAIN}.",
        "Check that the right columns were read, and that each row kept its own user. If they "
        "were, export more rows for each user.",
    ]
